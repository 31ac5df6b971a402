package view

import (
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

func describePlan(t *transcript, run *policy.Run) {
	plan := run.Plan
	t.line("\nTerraform: %s", plan.Totals())
	describeAll(t, "What is destroyed, and why", summary.Destroys(plan, destructive(run)), describeRow)
	if blocks := summary.MovedBlocks(plan.Changes); len(blocks) > 0 {
		t.line("\n%s", summary.RenameAdvice)
		t.indented(strings.Join(blocks, "\n"))
	}
	describeAll(t, "Provisioners, of which the plan says nothing", summary.Provisioners(plan), describeRow)
	describeAll(t, "Failing check blocks", summary.FailedChecks(plan), describeRow)
	describeAll(t, "Not reset by the provider", summary.Kept(plan), describeRow)
	describeAll(t, "Resources", each(plan.Changes, summary.Change), describeRow)
	describeAll(t, "Actions", plan.Invocations, func(t *transcript, address string) { t.line("  invoke %s", address) })
	describeAll(t, "Outputs", plan.Outputs, func(t *transcript, o policy.OutputChange) { t.line("  %s %s", o.Action, o.Name) })
}

func describeRow(t *transcript, row summary.Row) {
	t.line("  %s", row.String())
	t.indented(row.Loss)
	for _, text := range row.Details {
		t.line("      %s", text)
	}
}
