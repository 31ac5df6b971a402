package scenario

import (
	"slices"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// rightAfter returns the next card, which waits for approval, and expects that no other run was made in between.
func (w *world) rightAfter(previous stage.Card) stage.Card {
	w.t.Helper()
	card := w.next(previous.Env, policy.Waiting)
	if card.Run != previous.Run+1 {
		w.t.Fatalf("run %d was followed by run %d, want none between them", previous.Run, card.Run)
	}
	return card
}

func (w *world) offersJust(card stage.Card, buttons ...string) {
	w.t.Helper()
	if !slices.Equal(card.Buttons(), buttons) {
		w.t.Fatalf("run %d has the buttons %q, want %q", card.Run, card.Buttons(), buttons)
	}
}
