package policy

import (
	"cmp"
	"slices"
	"strings"
)

// FailedInPreview begins the Why of a blind spot that check mode tried in vain.
const FailedInPreview = "failed in the preview"

// Item is one turn of a loop, or of a delegated task.
type Item struct {
	Label string   `json:"label,omitempty"` // masked; empty under no_log, or if it has no name
	Key   string   `json:"key"`             // a keyed digest, the same in the preview and in the real run
	Hosts []string `json:"hosts"`
}

// TaskRisk says in plain words why an approver must see a task first. The empty TaskRisk is none.
type TaskRisk string

// The risks of a task.
const (
	GrantsSudo      TaskRisk = "changes who may use sudo"
	ChangesKeys     TaskRisk = "changes keys"
	RemovesAccounts TaskRisk = "removes an account"
	ChangesAccounts TaskRisk = "changes accounts"
	Removes         TaskRisk = "removes something"
	Reboots         TaskRisk = "reboots"
	StopsService    TaskRisk = "stops a service"
	RestartsService TaskRisk = "restarts a service"
)

var gravestFirst = []TaskRisk{
	GrantsSudo,
	ChangesKeys,
	RemovesAccounts,
	ChangesAccounts,
	Removes,
	Reboots,
	StopsService,
	RestartsService,
	"",
}

func (r TaskRisk) rank() int { return slices.Index(gravestFirst, r) }

// Graver returns the risk that ranks first.
func (r TaskRisk) Graver(other TaskRisk) TaskRisk {
	if other.rank() < r.rank() {
		return other
	}
	return r
}

// RankTasks puts the risky tasks first, and leaves the others in their order.
func RankTasks(tasks []Task) {
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(a.Risk.rank(), b.Risk.rank()) })
}

// Labels lists the names of the task's items, once each.
func (t Task) Labels() (labels []string) {
	seen := map[string]bool{"": true}
	for _, item := range t.Items {
		if !seen[item.Label] {
			seen[item.Label] = true
			labels = append(labels, item.Label)
		}
	}
	return labels
}

// FoldTasks lists a task once, however often it was included. It is for showing, since it drops what tells the turns apart.
func FoldTasks(tasks []Task) (folded []Task) {
	for _, t := range tasks {
		i := slices.IndexFunc(folded, func(other Task) bool {
			return other.Line == t.Line && other.File == t.File && other.Name == t.Name &&
				other.Why == t.Why && other.Concealed == t.Concealed
		})
		if i < 0 {
			folded = append(folded, t)
			continue
		}
		into := &folded[i]
		into.Hosts = unique(slices.Concat(into.Hosts, t.Hosts))
		into.For = unique(slices.Concat(into.For, t.For))
		into.Items = slices.Concat(into.Items, t.Items)
		into.Risk = into.Risk.Graver(t.Risk)
		into.Diff += t.Diff
		into.New = into.New || t.New
		into.NewInputs = into.NewInputs || t.NewInputs
		into.Changed = into.Changed || t.Changed
		into.ChangedHosts = unique(slices.Concat(into.ChangedHosts, t.ChangedHosts))
		into.Unfinished = unique(slices.Concat(into.Unfinished, t.Unfinished))
		into.DelegatedTo = unique(slices.Concat(into.DelegatedTo, t.DelegatedTo))
	}
	return folded
}

// route is the way to a task through its play and includes. That of an include begins those of its tasks.
func (t Task) route() string { return strings.TrimRight(t.Key, "0123456789") }

func (t Task) itemsOn(host string) []Item {
	return filter(t.Items, func(item Item) bool { return slices.Contains(item.Hosts, host) })
}
