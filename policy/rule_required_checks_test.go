package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestACheckThatIsRequiredAfterTheCardIsAwaited(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"), merged("mika"))
	r.Checks = []policy.Check{{RequiredCheck: policy.RequiredCheck{Name: "tests", Paths: []string{"docs"}}}}
	g.Rules.RequiredChecks = []policy.RequiredCheck{{Name: "tests"}}
	wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "not yet been asked about the check tests")
}

func TestChecksCountAgainWhenBrokenGlassLapses(t *testing.T) {
	g := newGate()
	g.Rules.RequiredChecks, g.Rules.BreakGlass = []policy.RequiredCheck{{Name: "tests"}}, []string{"lee"}
	r := previewed(t, g, planOf("update"), merged("mika"))
	decide(t, g, r, policy.BreakGlass, "lee")
	if g.RequiresChecks(r) {
		t.Error("checks are required with the glass broken")
	}
	if g.Rules.BreakGlass = nil; !g.RequiresChecks(r) {
		t.Error("checks are not required once Lee may no longer break the glass")
	}
}
