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
}

func (l *list) row(t policy.Task) *row {
	if l.byKey == nil {
		l.byKey = map[string]*row{}
	}
	if l.byKey[t.Key] == nil {
		l.byKey[t.Key] = &row{Task: t, diffHosts: map[string][]string{}}
		l.rows = append(l.rows, l.byKey[t.Key])
	}
	return l.byKey[t.Key]
}

func (l *list) add(t policy.Task, host, diff string) {
	r := l.row(t)
	r.Hosts = append(r.Hosts, host)
	// A row counts for as much as the weightiest of its hosts and items.
	if t.Concealed == "" || r.Concealed == policy.ConcealedRoutine {
		r.Concealed = t.Concealed
	}
	if diff != "" {
		r.diffHosts[diff] = append(r.diffHosts[diff], host)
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
		r.Diff = strings.Join(sortedSet(diffs), "")
		tasks = append(tasks, r.Task)
	}
	return tasks
}

func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}
