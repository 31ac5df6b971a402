package policy_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestARestoreEndsTheOpenRunAndTheNextNeedsAClick(t *testing.T) {
	g := newGate()
	g.Env.Applied.Commit = "before"
	old := previewed(t, g, planOf("update"), merged("mika"))
	g.Rules.Approvals = 0

	next, err := g.Restore(old)
	must(t, err)
	wantState(t, old, policy.Superseded)
	wantRefusal(t, g, old, clickOn(old, "noor", policy.Approve), "already superseded")

	must(t, g.Trace(next, []policy.Commit{merged("mika")}, policy.Scope{Terraform: true}, nil))
	must(t, g.Preview(next, planOf("update"), policy.SavedHashes{}))
	must(t, g.Release(next))
	wantState(t, next, policy.Waiting)
	if f := g.Judge(next).Findings; len(f) != 1 || !strings.Contains(f[0].Text, "history may be missing") {
		t.Errorf("findings = %v", f)
	}

	decide(t, g, next, policy.Approve, "noor")
	_, err = g.Claim(next, nil)
	must(t, err)
	_, err = g.End(next, policy.Applied, policy.Result{})
	must(t, err)
	if g.Env.Restored {
		t.Error("the warning outlives an apply")
	}
}
