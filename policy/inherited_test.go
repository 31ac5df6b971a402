package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAnAuthorCannotApproveWhatTheirChangeDoesDownstream(t *testing.T) {
	g := newGate()
	g.Env.InheritCommits(&policy.Run{Range: []policy.Commit{merged("mika")}})
	r := previewed(t, g, planOf("update"))
	wantRefusal(t, g, r, clickOn(r, "mika", policy.Approve), "second person")

	// Nor does it ride along with someone else's commit.
	r = previewed(t, g, planOf("update"), merged("noor"))
	decide(t, g, r, policy.Approve, "mika")
	wantState(t, r, policy.Waiting)
	decide(t, g, r, policy.Approve, "noor")
	if claimed, err := g.Claim(r, nil); !claimed || err != nil {
		t.Fatalf("claimed is %t, with %v", claimed, err)
	}
	g.Env.InheritCommits(&policy.Run{Range: []policy.Commit{merged("sam")}})
	_, err := g.End(r, policy.Applied, policy.Result{})
	must(t, err)

	r = previewed(t, g, planOf("update"))
	wantRefusal(t, g, r, clickOn(r, "sam", policy.Approve), "second person")
	decide(t, g, r, policy.Approve, "mika")
	wantState(t, r, policy.Approved)
}
