package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestARunWaitsForWhatIsUnsettledUpToItsOwnCommit(t *testing.T) {
	g := newGate()
	stg := &policy.Environment{Name: "stg", Settled: policy.Version{Commit: "old"}}
	stg.Unapplied = []policy.PendingCommit{{SHA: "mine"}, {SHA: "later"}}
	g.Upstream = []*policy.Environment{stg}
	r := previewed(t, g, planOf("update"), merged("mika"))
	r.After = []policy.Prerequisite{{Env: "stg", Commit: "mine"}}
	wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "Waiting for stg, which has not applied mine")
	stg.Unapplied = stg.Unapplied[1:]
	decide(t, g, r, policy.Approve, "noor")
	wantState(t, r, policy.Approved)
}

func TestARunThatExpiresWhileItWaitsItsTurnIsPlannedAgain(t *testing.T) {
	for _, waiting := range []bool{true, false} {
		g := newGate()
		stg := &policy.Environment{Name: "stg"}
		g.Upstream = []*policy.Environment{stg}
		r := previewed(t, g, planOf("update"), merged("mika"))
		if !waiting { // people could have approved it
			stg.Noticed = g.Env.Noticed
			stg.Settled = g.Env.Noticed
		}
		g.Now = r.ExpiresAt
		_, err := g.Expire(r)
		must(t, err)
		if next, err := g.UpstreamApplied(r, "stg"); err != nil || (next != nil) != waiting {
			t.Errorf("waiting %t: got %+v and %v", waiting, next, err)
		}
	}
}
