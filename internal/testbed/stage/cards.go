package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/policy"
)

// Card is a run's message, as it stood when it was read.
type Card struct {
	fakeslack.Message
	Run   int64        `json:"run"`
	Env   string       `json:"env"`
	State policy.State `json:"state"`
}

// Cards returns the cards in every channel, and in the threads of its merges, in the order of their runs.
func (s *Stage) Cards() []Card {
	var cards []Card
	for _, channel := range Channels {
		for _, m := range s.withMergeThreads(channel.ID) {
			var metadata struct {
				Type string `json:"event_type"`
				Card Card   `json:"event_payload"`
			}
			if json.Unmarshal(m.Metadata, &metadata) == nil && metadata.Type == "plangate_run" {
				metadata.Card.Message = m
				cards = append(cards, metadata.Card)
			}
		}
	}
	slices.SortStableFunc(cards, func(a, b Card) int { return int(a.Run - b.Run) })
	return cards
}

// AwaitCard returns the newest card that is wanted, as soon as there is one.
func (s *Stage) AwaitCard(ctx context.Context, wanted func(Card) bool) (found Card, err error) {
	err = s.Slack.Wait(ctx, func() bool {
		for _, card := range slices.Backward(s.Cards()) {
			if wanted(card) {
				found = card
				return true
			}
		}
		return false
	})
	if err != nil {
		return found, fmt.Errorf("no such card came: %w", err)
	}
	return found, nil
}

// Resting reports a card that will stay as it is until someone acts.
func (c Card) Resting() bool {
	return c.State == policy.Held || c.State == policy.Waiting || !c.State.Open()
}

func (s *Stage) withMergeThreads(channel string) []fakeslack.Message {
	messages := s.Slack.Messages(channel)
	for _, merge := range slices.DeleteFunc(slices.Clone(messages), notAMerge) {
		messages = append(messages, s.Slack.Thread(channel, merge.TS)...)
	}
	return messages
}

func notAMerge(m fakeslack.Message) bool {
	return !bytes.Contains(m.Metadata, []byte(`"plangate_merge"`))
}

// Merges returns the cards of the merges in #deploys, oldest first.
func (s *Stage) Merges() []fakeslack.Message {
	return slices.DeleteFunc(s.Slack.Messages(Channel), notAMerge)
}

// AwaitMerge returns the newest merge's card, as soon as it says all these things.
func (s *Stage) AwaitMerge(ctx context.Context, phrases ...string) (card fakeslack.Message, err error) {
	err = s.Slack.Wait(ctx, func() bool {
		merges := s.Merges()
		if len(merges) == 0 {
			return false
		}
		card = merges[len(merges)-1]
		text := card.Plain()
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
	})
	if err != nil {
		return card, fmt.Errorf("no merge's card said %q: %w", phrases, err)
	}
	return card, nil
}
