package ansible

import (
	"slices"

	"github.com/plangate/plangate/policy"
)

// tasksSeen lists the tasks that a run came across, whatever became of them. A handler is among them even if
// nothing notified it.
func tasksSeen(events []event) []policy.Task {
	var tasks []*task
	for _, e := range events {
		if e.Kind == kindTask {
			tasks = append(tasks, e.Task)
		}
		tasks = append(tasks, e.Handlers...)
	}
	return roster(tasks)
}

// tasksRun lists the tasks that ran on some host, if only to fail.
func tasksRun(events []event) []policy.Task {
	ran := func(r result) bool { return r.Status == statusOK || r.Status == statusFailed }
	var tasks []*task
	for _, e := range events {
		if e.Kind == kindResult && slices.ContainsFunc(e.parts(), ran) {
			tasks = append(tasks, e.Task)
		}
	}
	return roster(tasks)
}

// roster keeps, once each, the tasks that can leave something on a host.
func roster(tasks []*task) []policy.Task {
	var entries []policy.Task
	listed := map[string]bool{}
	for _, t := range tasks {
		id := t.identity()
		if listed[id] || t.onController() || t.Module == "meta" || t.Module == "gather_facts" {
			continue
		}
		listed[id] = true
		entry := t.entry(1)
		entry.Key = "" // it stands for every occurrence
		entries = append(entries, entry)
	}
	return entries
}

// noteInputs gives the tasks of a real run what they used, for when there was no preview to tell.
func noteInputs(tasks []policy.Task, events []event) {
	inputs := map[string][]string{}
	for _, e := range events {
		if e.Kind == kindResult && e.Inputs != "" {
			inputs[e.Task.identity()] = append(inputs[e.Task.identity()], e.Inputs)
		}
	}
	for i, t := range tasks {
		tasks[i].Inputs = sortedSet(inputs[t.ID])
	}
}
