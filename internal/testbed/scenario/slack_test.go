package scenario

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// next waits for the environment's next card to come to rest, and expects that state. Runs that were superseded
// on the way are passed over.
func (w *world) next(env string, state policy.State) stage.Card {
	w.t.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool {
		return c.Env == env && c.Run > w.lastRun[env] && c.Resting() && c.State != policy.Superseded
	})
	w.must(err)
	if w.lastRun[env] = card.Run; card.State != state {
		w.t.Fatalf("run %d is %s, want %s", card.Run, card.State, state)
	}
	return card
}

// becomes waits for a card to reach a state, and fails at once if its run ends in another.
func (w *world) becomes(card stage.Card, state policy.State) stage.Card {
	w.t.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool {
		return c.Run == card.Run && (c.State == state || !c.State.Open())
	})
	if w.must(err); card.State != state {
		w.t.Fatalf("run %d is %s, want %s", card.Run, card.State, state)
	}
	return card
}

// reads waits for a card to say all these things.
func (w *world) reads(card stage.Card, phrases ...string) stage.Card {
	w.t.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Run == card.Run && hasAll(c.Plain(), phrases) })
	if err != nil {
		w.t.Fatalf("the card never said %q: %v", phrases, err)
	}
	return card
}

// threadReads waits for a card's thread, files included, to say all these things, and returns it.
func (w *world) threadReads(card stage.Card, phrases ...string) (text string) {
	w.t.Helper()
	err := w.Slack.Wait(w.patient(), func() bool {
		text = wordsOf(w.Slack.Thread(card.Channel, card.TS))
		return hasAll(text, phrases)
	})
	if err != nil {
		w.t.Fatalf("the thread never said %q: %v", phrases, err)
	}
	return text
}

func wordsOf(messages []fakeslack.Message) string {
	var text strings.Builder
	for _, m := range messages {
		text.WriteString(m.Plain() + "\n")
		if m.File != nil {
			text.WriteString(m.File.Content + "\n")
		}
	}
	return text.String()
}

func hasAll(text string, phrases []string) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
}

func (w *world) says(text string, phrases ...string) {
	w.t.Helper()
	if !hasAll(text, phrases) {
		w.t.Fatalf("want all of %q in:\n%s", phrases, text)
	}
}

func (w *world) omits(text string, phrases ...string) {
	w.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			w.t.Fatalf("want no %q in:\n%s", phrase, text)
		}
	}
}

// click presses a button of the card as it was read, and fills in the modal if there are values for one.
func (w *world) click(who string, card stage.Card, button string, values ...string) {
	w.t.Helper()
	w.must(w.Slack.Click(w.patient(), stage.SlackID(who), card.Message, button))
	if len(values) == 0 {
		return
	}
	mistakes, err := w.Slack.Submit(w.patient(), stage.SlackID(who), values...)
	if w.must(err); len(mistakes) > 0 {
		w.t.Fatalf("the modal refused: %q", mistakes)
	}
}

// answer does something, and returns what that person alone is told of it.
func (w *world) answer(who string, act func()) string {
	w.t.Helper()
	user := stage.SlackID(who)
	before := len(w.Slack.Ephemerals(user))
	act()
	w.must(w.Slack.Wait(w.patient(), func() bool { return len(w.Slack.Ephemerals(user)) > before }))
	return w.Slack.Ephemerals(user)[before].Plain()
}

// refused presses a button, and expects a refusal that gives this reason.
func (w *world) refused(who string, card stage.Card, button, why string) {
	w.t.Helper()
	w.says(w.answer(who, func() { w.click(who, card, button) }), why)
}

// apply approves a card and waits until it is applied.
func (w *world) apply(who string, card stage.Card) stage.Card {
	w.t.Helper()
	w.click(who, card, "Approve")
	return w.becomes(card, policy.Applied)
}
