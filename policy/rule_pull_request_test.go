package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAcceptIsRememberedForEachCommit(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"), pushed("mika"), pushed("noor"))
	decide(t, g, r, policy.Accept, "mika")
	wantState(t, r, policy.Held)
	wantRefusal(t, g, r, clickOn(r, "mika", policy.Accept), "second person")
	decide(t, g, r, policy.Discard, "mika")

	r = previewed(t, g, planOf("update"), pushed("mika"), pushed("noor"), merged("sam"))
	wantState(t, r, policy.Held)
	decide(t, g, r, policy.Accept, "noor")
	wantState(t, r, policy.Planning)
}
