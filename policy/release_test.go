package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestLoweringApprovalsReleasesARunThatHasEnough(t *testing.T) {
	g := newGate()
	g.Rules.Approvals = 2
	r := previewed(t, g, planOf("update"), merged("mika"))
	g.Rules.Approvals = 1
	must(t, g.Release(r))
	wantState(t, r, policy.Waiting)

	g.Rules.Approvals = 2
	decide(t, g, r, policy.Approve, "noor")
	must(t, g.Release(r))
	wantState(t, r, policy.Waiting)
	g.Rules.Approvals = 1
	must(t, g.Release(r))
	wantState(t, r, policy.Approved)
}
