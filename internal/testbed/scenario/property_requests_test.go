package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/internal/testbed/stage"
)

// requestMoves are typed, where other moves are pressed. The destroy must never apply, since the database is protected.
var requestMoves = []string{
	"plan prod --replace terraform_data.marker",
	"plan prod --replace terraform_data.marker --target terraform_data.marker",
	"rollback prod",
	"rollback prod",
	"destroy prod",
	"unlock prod",
}

func (h *history) ask(who, text string) {
	taken := strings.Contains(h.slash(who, text), "Its card is on the way")
	h.t.Logf("  %s types %s; taken: %t", who, text, taken)
	if taken && strings.HasPrefix(text, "destroy") && who != h.ledger.admin {
		h.t.Fatalf("%s is no admin", who)
	}
	if taken {
		h.ledger.askers = []string{who}
	}
	h.audit(nil)
}

// staysBehind reports a card that brings none of the branch's unapplied revisions.
func staysBehind(card stage.Card) bool {
	return slices.Contains([]histories.Request{histories.Rollback, histories.Destroy, histories.Unlock}, requestOn(card))
}

// mayApplyRequest is what mayApply asks besides, of a card that says that it was asked for.
func (l *ledger) mayApplyRequest(card stage.Card, number int) error {
	approvers := l.runs[card.Run].pressed["Approve"]
	switch request := requestOn(card); {
	case request == "":
	case l.seconds(approvers, &revision{authors: l.askers}) < l.approvals:
		return fmt.Errorf("%v asked for the %s, and only %v approved it", l.askers, request, approvers)
	case request == histories.Rollback && !slices.Contains(l.whole, number):
		return fmt.Errorf("only revisions %v were ever applied in full", l.whole)
	case request == histories.Destroy, request == histories.Unlock:
		return fmt.Errorf("no %s applies a revision", request)
	}
	return nil
}

// rollBack makes the later revisions unapplied again, so that they need their second persons anew.
func (l *ledger) rollBack(number int) {
	for _, r := range l.branch {
		r.applied = r.root.number <= number
	}
	if number == l.tip().root.number {
		l.rewrites = nil
	}
}
