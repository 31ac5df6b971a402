package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAGuardrailThatHasNotPassedStopsEvenARunThatNeedsNothing(t *testing.T) {
	for _, outcome := range []policy.GuardrailOutcome{policy.GuardrailFailed, policy.GuardrailErrored, ""} {
		g := newGate()
		r := previewed(t, g, policy.PreviewResult{Plan: &policy.Plan{}, Guardrails: []policy.Guardrail{{Name: "fmt", Outcome: outcome}}}, merged("mika"))
		wantState(t, r, policy.Waiting)
		wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "The guardrail fmt")
	}
}
