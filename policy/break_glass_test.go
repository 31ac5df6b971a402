package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestBreakingTheGlassAppliesNothingByItself(t *testing.T) {
	for approvals := range 3 {
		g := newGate()
		g.Rules.Approvals, g.Rules.BreakGlass = approvals, []string{"lee"}
		g.Env.Applied.Commit, g.Env.Freeze = "base", &policy.Freeze{By: "sam"}
		r := previewed(t, g, planOf("update"), merged("lee"))
		decide(t, g, r, policy.BreakGlass, "lee")
		must(t, g.Release(r))
		wantState(t, r, policy.Waiting)
		decide(t, g, r, policy.Approve, "lee")
		wantState(t, r, policy.Approved)
	}
}

func TestBrokenGlassLapsesWithTheRightToBreakIt(t *testing.T) {
	g := newGate()
	g.Rules.BreakGlass = []string{"lee"}
	r := previewed(t, g, planOf("update"), merged("lee"))
	decide(t, g, r, policy.BreakGlass, "lee")
	decide(t, g, r, policy.Approve, "lee")
	g.Rules.BreakGlass = nil
	_, err := g.Claim(r, nil)
	must(t, err)
	wantState(t, r, policy.Waiting)
}
