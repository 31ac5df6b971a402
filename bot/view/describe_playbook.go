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
	describeAll(t, "Will change", preview.Changed, describeTask)
	describeAll(t, "Blind spots", preview.Blind, describeTask)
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
	t.indented(task.Why)
	t.indented(task.Diff)
}

func describeActualChanges(t *transcript, actual *policy.ActualChanges) {
	if actual == nil {
		return
	}
	describeAll(t, "Changed, and not shown", actual.NotShown, describeTask)
	describeAll(t, "Changed, as announced blind spots", actual.Announced, describeTask)
	describeAll(t, "Changed, as predicted", actual.Predicted, describeTask)
}
