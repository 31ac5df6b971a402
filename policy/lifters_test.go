package policy_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAnAuthorWhoAllowedADestroyIsNotCalledAgainForIt(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("delete"), merged("mika"), merged("noor"))
	want := func(partly policy.Action, people ...string) {
		t.Helper()
		v := g.Judge(r)
		var needed []string
		for _, p := range v.NeededFrom {
			needed = append(needed, p.Name)
		}
		if v.PartlyLifted != partly || !slices.Equal(needed, people) {
			t.Errorf("%q is partly lifted and %v are needed, want %q and %v", v.PartlyLifted, needed, partly, people)
		}
	}
	want("", "mika", "noor", "sam")
	decide(t, g, r, policy.AllowDestroy, "mika")
	want(policy.AllowDestroy, "noor", "sam")
	decide(t, g, r, policy.AllowDestroy, "noor")
	want("", "mika", "noor", "sam")
}
