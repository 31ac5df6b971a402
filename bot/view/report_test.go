package view

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

func TestADriftReportRanksAndFoldsAsACardDoes(t *testing.T) {
	r := &policy.Report{ID: 1, Env: "prod", Commit: "a", Condition: policy.Drifted}
	for i := range 30 {
		r.Differences = append(r.Differences,
			policy.Difference{Task: &policy.Task{Name: fmt.Sprint("Write ", i), Hosts: []string{"web1"}}},
			policy.Difference{Change: &policy.Change{
				Address: fmt.Sprint("a.tagged", i), Actions: []string{"update"}, Edits: []policy.Edit{{Path: "tags.Team", After: "shop"}},
			}})
	}
	r.Differences = append(r.Differences,
		policy.Difference{Task: &grantsSudo},
		policy.Difference{Change: &policy.Change{Address: "z.table", Actions: []string{"create"}}},
		policy.Difference{Change: &policy.Change{Address: "z.db", Actions: []string{"delete", "create"}, Loss: policy.Loss{Data: "database"}}})
	env := &policy.Environment{Name: "prod", Drift: policy.Drift{Report: 1}}
	env.Settled.Commit = "a"
	text := laidOut(t, Report(r, pipeline.Status{Gate: policy.Gate{Env: env}})).Plain()
	wantInOrder(t, text, "Grant (web1) changes who may use sudo: ann", "A repair would destroy: 1", "replace z.db", "holds data",
		"z.table is missing", "30 resources differ", "tag Team", "Grant (web1) changes who may use sudo: ann, since", "Write 0")
	wantInOrder(t, text, "[ Reconcile ]", "The report goes on", "Write 5")
}
