package ansible

import (
	"slices"

	"github.com/plangate/plangate/policy"
)

// ranForReal lists the tasks of a check for which check mode was off, with what each did.
func ranForReal(events []event) []policy.Task {
	var ran list
	rescues := countRescues(events)
	for _, e := range events {
		if e.Kind != kindResult {
			continue
		}
		rescued := rescues.claim(e)
		parts := e.realParts()
		for _, r := range parts {
			ran.add(policy.Deed{Task: e.entry(), Host: e.Host}, r.Diff)
		}
		changes := slices.DeleteFunc(slices.Clone(parts), func(r result) bool { return !e.Task.changes(r) })
		switch {
		case len(changes) > 0:
			row := ran.row(e.entry())
			row.ChangedHosts = append(row.ChangedHosts, e.Host)
			row.DelegatedTo = append(row.DelegatedTo, delegates(e.Host, changes)...)
		case len(parts) > 0 && e.brokeOff() && !rescued:
			row := ran.row(e.entry())
			row.Unfinished = append(row.Unfinished, e.Host)
			row.DelegatedTo = append(row.DelegatedTo, delegates(e.Host, parts)...)
		}
	}
	tasks := ran.tasks()
	for i := range tasks {
		t := &tasks[i]
		t.ChangedHosts = sortedSet(t.ChangedHosts)
		t.Unfinished = sortedSet(t.Unfinished)
		t.DelegatedTo = sortedSet(t.DelegatedTo)
		t.Changed = len(t.ChangedHosts) > 0
		t.OnlyRead = !t.Changed && len(t.Unfinished) == 0
	}
	return tasks
}

// realParts are the results for which a module ran outside check mode.
func (e event) realParts() []result {
	if e.Task.onController() {
		return nil
	}
	parts := slices.Clone(e.parts())
	if len(e.items) > 0 && e.begun && e.Error == interrupted { // in an item that has no result of its own
		parts = append(parts, e.result)
	}
	return slices.DeleteFunc(parts, func(r result) bool {
		return !r.Real || r.Status == statusSkipped || r.Status == statusUnreachable
	})
}

// brokeOff reports whether a module that may write was stopped or failed, so that its "no change" proves nothing.
// A command that came to its end has been judged by its changed_when, and a failure that the playbook expects is a probe's.
func (e event) brokeOff() bool {
	judged := slices.ContainsFunc(e.parts(), func(r result) bool { return r.Status == statusFailed && r.Answered })
	excused := slices.ContainsFunc(e.parts(), func(r result) bool { return r.verdict.Excused && !r.Answered })
	return e.begun && (excused || e.Status == statusFailed && !e.Ignored && !judged)
}

func delegates(host string, parts []result) (others []string) {
	for _, r := range parts {
		if r.Delegate != "" && r.Delegate != host {
			others = append(others, r.Delegate)
		}
	}
	return others
}

// witness passes on what a check does for real, task by task, so that little is lost if plangate itself is killed.
type witness struct {
	tell    func([]policy.Task) error
	changes []event // not yet told
	told    map[visit]bool
}

func (w *witness) watch(e event) {
	switch {
	case e.Kind == kindResult && slices.ContainsFunc(e.realParts(), e.Task.changes):
		w.changes = append(w.changes, e)
	case e.Kind == kindTask && len(w.changes) > 0:
		_ = w.report(ranForReal(w.changes)) // the report at the check's end has them again
		w.changes = nil
	}
}

// report tells the acts among ran that have not been told.
func (w *witness) report(ran []policy.Task) error {
	var news []policy.Task
	for _, t := range (&policy.Preview{RanForReal: ran}).Acted() {
		t.Hosts = slices.DeleteFunc(slices.Clone(t.Hosts), func(host string) bool { return w.told[visit{host, t.Key}] })
		if len(t.Hosts) > 0 {
			news = append(news, t)
		}
	}
	if len(news) == 0 || w.tell == nil {
		return nil
	}
	if err := w.tell(policy.MergeTasks(news)); err != nil {
		return err
	}
	for _, t := range news {
		for _, host := range t.Hosts {
			w.told[visit{host, t.Key}] = true
		}
	}
	return nil
}
