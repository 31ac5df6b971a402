package ansible

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// list gathers tasks over their hosts, in the order in which they ran.
type list struct {
	rows  []*row
	byKey map[string]*row
}

type row struct {
	policy.Task
	diffHosts map[string][]string // by the text of the diff
	itemAt    map[string]int      // the place in Items, by key
}

func (l *list) row(t policy.Task) *row {
	if l.byKey == nil {
		l.byKey = map[string]*row{}
	}
	if l.byKey[t.Key] == nil {
		t.Items = nil
		l.byKey[t.Key] = &row{Task: t, diffHosts: map[string][]string{}, itemAt: map[string]int{}}
		l.rows = append(l.rows, l.byKey[t.Key])
	}
	return l.byKey[t.Key]
}

func (l *list) add(d policy.Deed, diff string) {
	t := d.Task
	r := l.row(t)
	r.Hosts = append(r.Hosts, d.Host)
	r.For = append(r.For, t.For...)
	r.Inputs = append(r.Inputs, t.Inputs...)
	r.Risk = r.Risk.Graver(t.Risk)
	for _, item := range t.Items {
		if _, listed := r.itemAt[item.Key]; !listed {
			r.itemAt[item.Key] = len(r.Items)
			r.Items = append(r.Items, item)
		}
		listed := &r.Items[r.itemAt[item.Key]]
		listed.Hosts = append(listed.Hosts, d.Host)
	}
	// A row counts for as much as the weightiest of its hosts and items.
	if t.Concealed == "" || r.Concealed == policy.ConcealedRoutine {
		r.Concealed = t.Concealed
	}
	if diff != "" {
		r.diffHosts[diff] = append(r.diffHosts[diff], d.Host)
	}
}

func (l *list) tasks() []policy.Task {
	var tasks []policy.Task
	for _, r := range l.rows {
		var diffs []string
		for diff, hosts := range r.diffHosts {
			diffs = append(diffs, fmt.Sprintf("# %s\n%s\n", strings.Join(sortedSet(hosts), ", "), diff))
		}
		r.Hosts = sortedSet(r.Hosts)
		r.For = sortedSet(r.For)
		r.Inputs = sortedSet(r.Inputs)
		for i, item := range r.Items {
			r.Items[i].Hosts = sortedSet(item.Hosts)
		}
		r.Diff = strings.Join(sortedSet(diffs), "")
		tasks = append(tasks, r.Task)
	}
	return tasks
}

// ranked is tasks with the risky ones first.
func (l *list) ranked() []policy.Task {
	tasks := l.tasks()
	policy.RankTasks(tasks)
	return tasks
}

func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}
