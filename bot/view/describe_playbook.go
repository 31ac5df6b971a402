package view

import (
	"strings"

	"github.com/plangate/plangate/policy"
)

func describePreview(t *transcript, run *policy.Run) {
	preview := run.Preview
	if preview.Absent {
		t.line("\nAnsible: the whole playbook is a blind spot, as its hosts or outputs do not exist yet")
		t.indented(preview.Error)
	} else {
		t.line("\nAnsible: %s. Check mode is a prediction, and can miss things.", prediction(run))
	}
	describeAll(t, "Hosts left out", preview.LeftOut, func(t *transcript, host string) { t.line("  %s", host) })
	describeAll(t, "Will change", policy.FoldTasks(preview.Changed), describeTask)
	describeAll(t, "Blind spots", policy.FoldTasks(preview.Blind), describeTask)
	describeAll(t, "Failed, and stopped the preview", policy.FoldTasks(preview.Failed), describeTask)
	describeAll(t, "Never reached, so the real run may do any of this", policy.FoldTasks(preview.Unreached), describeTask)
	describeAll(t, "Ran for real during the preview", preview.EffectUnknown(), describeTask)
	describeAll(t, "Ran for real during the preview, and reported no change", preview.Reads(), describeTask)
	describeAll(t, "Dropped from the playbook, and not undone on the hosts", preview.Dropped, describeTask)
}

func describeTask(t *transcript, task policy.Task) {
	mark := ""
	if task.New {
		mark = "NEW "
	}
	t.line("  %s%s (%s)", mark, task.Name, whereIs(task))
	t.indented(strings.Join(task.Hosts, ", "))
	if len(task.For) > 0 {
		t.indented("on behalf of " + strings.Join(task.For, ", "))
	}
	for _, label := range task.Labels() {
		t.indented("- " + label)
	}
	t.indented(string(task.Risk))
	t.indented(task.Why)
	t.indented(task.Diff)
}

func describeActualChanges(t *transcript, actual *policy.ActualChanges) {
	if actual == nil {
		return
	}
	describeAll(t, "Changed, and not shown", policy.FoldTasks(actual.NotShown), describeTask)
	describeAll(t, "Changed, as announced blind spots", policy.FoldTasks(actual.Announced), describeTask)
	describeAll(t, "Changed, as predicted", policy.FoldTasks(actual.Predicted), describeTask)
}
