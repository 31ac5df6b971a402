package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestARiskyRunNeedsAClickWhereApprovalsIsZero(t *testing.T) {
	for name, risks := range map[string][]policy.Risk{
		"none":    nil,
		"certain": {{Kind: policy.RiskExposure, Text: "opens port 22 to the internet"}},
		"unknown": {{Kind: policy.RiskExposure, Text: "may open a port to the internet", Unknown: true}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			g.Rules.Approvals = 0
			g.Env.Applied.Commit = "base"
			result := planOf("update")
			result.Plan.Changes[0].Risks = risks
			r := previewed(t, g, result, merged("mika"))
			must(t, g.Release(r))
			if risks != nil {
				wantState(t, r, policy.Waiting)
				if v := g.Judge(r); v.Missing != 1 || len(v.NeededFrom) == 0 {
					t.Errorf("it lacks %d approvals, from %v", v.Missing, v.NeededFrom)
				}
				wantRefusal(t, g, r, clickOn(r, "mika", policy.Approve), "second person")
				decide(t, g, r, policy.Approve, "noor")
			}
			wantState(t, r, policy.Approved)
		})
	}
}
