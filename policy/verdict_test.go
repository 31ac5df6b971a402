package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestTheOrderOfFindingsAndWhatBrokenGlassLeaves(t *testing.T) {
	g := newGate()
	g.Rules.Approvals = 3
	g.Rules.HoldUnknownAuthors = true
	g.Rules.RequiredChecks = []policy.RequiredCheck{{Name: "tests"}}
	g.Rules.Destroy.Never = []string{"aws_db_instance.*"}
	g.Rules.BreakGlass = []string{"lee"}
	g.Upstream = []*policy.Environment{{Name: "stg"}}
	g.Env.Freeze = &policy.Freeze{By: "sam"}
	g.Env.LockedByRun = 7
	g.Env.Restored = true
	g.Env.PartApplied = true
	g.Env.Lineage = "a"
	result := planOf("delete")
	result.Plan.Changes = append(result.Plan.Changes, policy.Change{Address: "aws_db_instance.main", Actions: []string{"delete"}})
	result.Plan.Incomplete = true
	result.Preview = &policy.Preview{}
	result.State = &policy.StateIdentity{Lineage: "b", CopyOf: "stg"}
	result.Guardrails = []policy.Guardrail{{Name: "fmt"}}
	r := previewed(t, g, result, merged("mika"), fromLaptop("laptop"))
	r.Range = append(r.Range, pushed("sam"))

	want := "stop never, stop guardrail, stop check_awaited, stop approvers, stop shut, stop after, stop freeze, " +
		"hold destroy, hold unknown_authors, hold provenance, hold copied_state, hold lineage, hold preview, " +
		"warning restored, warning part_applied, warning plan"
	if got := topics(g, r); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	decide(t, g, r, policy.BreakGlass, "lee")
	want = "stop never, stop shut, hold destroy, hold copied_state, hold lineage, hold preview, " +
		"warning unknown_authors, warning restored, warning part_applied, warning plan"
	if got := topics(g, r); got != want {
		t.Errorf("with the glass broken, got  %s\nwant %s", got, want)
	}
}
