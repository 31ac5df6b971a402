package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAPartAppliedEnvironmentGetsACardEvenForAnEmptyPlan(t *testing.T) {
	g := newGate()
	g.Env.PartApplied = true
	r := previewed(t, g, policy.PreviewResult{Plan: &policy.Plan{}}, merged("mika"))
	wantState(t, r, policy.Waiting)
	if got := topics(g, r); got != "warning part_applied" {
		t.Errorf("the findings are %q", got)
	}
}
