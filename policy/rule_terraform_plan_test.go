package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestWhatAPlanWarnsOf(t *testing.T) {
	for name, test := range map[string]struct {
		plan     policy.Plan
		unlocked bool
		want     string
	}{
		"incomplete":         {plan: policy.Plan{Incomplete: true}, want: "warning plan"},
		"unlocked providers": {plan: policy.Plan{UsesProviders: true}, unlocked: true, want: "warning plan"},
		"locked providers":   {plan: policy.Plan{UsesProviders: true}},
		"nothing to lock":    {unlocked: true},
	} {
		g := newGate()
		r := previewed(t, g, policy.PreviewResult{Plan: &test.plan, Unlocked: test.unlocked}, merged("mika"))
		if got := topics(g, r); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
