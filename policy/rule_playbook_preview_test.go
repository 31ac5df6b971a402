package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAPreviewThatCannotBeTrustedHoldsUntilWaived(t *testing.T) {
	for why, preview := range map[string]*policy.Preview{
		"reached no host": {},
		"preview failed":  {Hosts: []string{"web1"}, Problem: policy.PlaybookFailed},
	} {
		g := newGate()
		r := previewed(t, g, policy.PreviewResult{Preview: preview}, merged("mika"))
		wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), why)
		decide(t, g, r, policy.Waive, "noor")
		decide(t, g, r, policy.Approve, "noor")
		wantState(t, r, policy.Approved)
	}
}
