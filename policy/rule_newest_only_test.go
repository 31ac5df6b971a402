package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAnEndedRunIsDeadOnceThereIsANewer(t *testing.T) {
	for _, state := range endedStates {
		g := newGate()
		r := approved(t, g)
		r.State, g.Env.LastRun = state, 2
		for _, action := range []policy.Action{
			policy.Approve, policy.AllowDestroy, policy.Accept, policy.Waive, policy.Discard, policy.Cancel, policy.PlanAgain,
		} {
			wantRefusal(t, g, r, clickOn(r, "noor", action), "no longer live")
		}
	}
}
