package planjson

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy/risk"
)

// The deletes that make up for the creates come several batches later, and the configuration after both.
func TestRisksAreJudgedAcrossTheWholePlan(t *testing.T) {
	const n = 2*batchSize + 1
	var creates, deletes []string
	for i := range n {
		const database = `{"address":"aws_db_instance.%s[%d]","type":"aws_db_instance","change":{"actions":[%q],%q:{"identifier":"db%d","publicly_accessible":true}}}`
		creates = append(creates, fmt.Sprintf(database, "new", i, "create", "after", i))
		deletes = append(deletes, fmt.Sprintf(database, "old", i, "delete", "before", i+1))
	}
	plan, err := ReadPlan(strings.NewReader(planWith(`"resource_changes":[`+strings.Join(append(creates, deletes...), ",")+`,
		{"address":"aws_security_group.bare","type":"aws_security_group","change":{"actions":["create"],"after":{},"after_unknown":{"ingress":true}}}],
		"configuration":{"root_module":{"resources":[{"address":"aws_security_group.bare","expressions":{}}]}}`)), nil, risk.NewReview())
	if err != nil || len(plan.Changes) != 2*n+1 {
		t.Fatalf("got %d changes, and %v", len(plan.Changes), err)
	}
	for i, change := range plan.Changes {
		if isNew := i == 0; isNew != (len(change.Risks) > 0) {
			t.Errorf("%s has the risks %v", change.Address, change.Risks)
		}
	}
}
