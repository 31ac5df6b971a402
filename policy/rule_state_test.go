package policy_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestSharesState(t *testing.T) {
	type env = policy.Environment
	for name, test := range map[string]struct {
		own, other env
		lineage    string
		want       bool
	}{
		"the same":                       {other: env{StateLocation: "here", Lineage: "a"}, lineage: "a", want: true},
		"neither has applied yet":        {other: env{StateLocation: "here"}, want: true},
		"the other is making it":         {other: env{StateLocation: "here"}, lineage: "a", want: true},
		"a copy":                         {other: env{StateLocation: "there", Lineage: "a"}, lineage: "a"},
		"that address on another server": {other: env{StateLocation: "here", Lineage: "a"}, lineage: "b"},
		"the other is from the release":  {other: env{Lineage: "a"}, lineage: "a", want: true},
		"both are from the release":      {own: env{Lineage: "a"}, other: env{Lineage: "a"}, lineage: "a"},
		"the other has no state":         {},
	} {
		if got := test.own.SharesState(policy.StateIdentity{Location: "here", Lineage: test.lineage}, &test.other); got != test.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestALineageHoldsOnlyAnEnvironmentWithTerraform(t *testing.T) {
	for want, state := range map[string]*policy.StateIdentity{
		"":                      nil,
		"its lineage differs":   {Lineage: "b"},
		"is gone":               {},
		"the lineage of prod's": {Lineage: "a", CopyOf: "prod"},
	} {
		g := newGate()
		g.Env.Lineage = "a"
		result := planOf("update")
		result.State = state
		hold, held := g.Judge(previewed(t, g, result, merged("mika"))).Blocker()
		if held != (want != "") || !strings.Contains(hold.Text, want) {
			t.Errorf("with %+v: %q", state, hold.Text)
		}
	}
}

func TestAnHeirWithItsOwnHistoryTakesOnlyTheGuards(t *testing.T) {
	former := policy.Environment{Name: "prod", First: "f", Freeze: &policy.Freeze{By: "sam"}, LockedByRun: 7, PartApplied: true}
	for applied, wantFirst := range map[string]string{"": "f", "a": "own"} {
		heir := policy.Environment{Name: "production", First: "own", Applied: policy.Version{Commit: applied}}
		heir.Inherit(former)
		if heir.Name != "production" || heir.First != wantFirst || heir.Freeze == nil || heir.LockedByRun != 7 || !heir.PartApplied {
			t.Errorf("%+v", heir)
		}
	}
}
