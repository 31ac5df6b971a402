package bot

import (
	"context"
	"errors"
	"slices"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// command is the one handler of /plangate behind both transports. Like a click, what changes anything is stored first.
func (b *Bot) command(ctx context.Context, in slack.SlashCommand) error {
	if in.UserID == "" {
		return errMalformed
	}
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	asker := policy.Requester{Slack: in.UserID, Team: in.TeamID, Channel: in.ChannelID, ReplyTo: in.ResponseURL}
	c, misread := view.ReadCommand(in.Text, b.node.Pipeline().Config.Names())
	if misread == nil && c.Action == policy.AskPlan && c.Env == "" {
		b.offerPlanModal(ctx, in.TriggerID, asker)
		return nil
	}
	if misread == nil && !slices.Contains([]policy.Action{"help", "status", "history"}, c.Action) {
		return b.node.Pipeline().Command(ctx, storage.CommandJob{Command: c, Requester: asker})
	}
	b.errand(ctx, "answer a command", func(ctx context.Context) error {
		// Even a suggestion names an environment, which is not for guests.
		err := errors.Join(b.node.Pipeline().VerifyMember(ctx, asker), misread)
		if refusal, refused := errors.AsType[policy.Refusal](err); refused {
			return b.Answer(ctx, storage.AnswerJob{To: asker, Text: string(refusal)})
		}
		m, err := b.lookUp(ctx, c)
		if err != nil {
			return err
		}
		return b.whisper(ctx, asker, m)
	})
	return nil
}

func (b *Bot) lookUp(ctx context.Context, c policy.Command) (view.Message, error) {
	switch c.Action {
	case "status":
		statuses, links, err := b.statuses(ctx)
		if c.Env != "" {
			statuses = slices.DeleteFunc(statuses, func(s pipeline.Status) bool { return s.Gate.Env.Name != c.Env })
		}
		return view.Overview(statuses, links), err
	case "history":
		runs, err := b.store.History(ctx, c.Env, view.HistoryItems)
		if err != nil {
			return view.Message{}, err
		}
		var ids []int64
		views := make([]pipeline.View, len(runs))
		for i, run := range runs {
			ids = append(ids, run.ID)
			if views[i], err = b.node.Pipeline().View(ctx, run.ID); err != nil {
				return view.Message{}, err
			}
		}
		links, err := b.links(ctx, ids)
		return view.History(c.Env, views, links), err
	default:
		return view.Help(), nil
	}
}
