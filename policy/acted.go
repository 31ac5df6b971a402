package policy

import (
	"fmt"
	"slices"
	"strings"
)

// A task with check_mode: false acts during a check. In each list of this file, a task has only the hosts on which
// it acted, and one that is not Changed broke off, so that it may have changed them.

// Acts is what a run's checks did for real, however often they ran and whatever became of their results.
type Acts struct {
	Preview []Task `json:"preview,omitempty"`
	Recheck []Task `json:"recheck,omitempty"`
}

// Add notes what a check did that began while its run was in the given state.
func (a *Acts) Add(during State, acted []Task) {
	if during == Approved {
		a.Recheck = MergeTasks(a.Recheck, acted)
	} else {
		a.Preview = MergeTasks(a.Preview, acted)
	}
}

// All lists each task once.
func (a Acts) All() []Task { return MergeTasks(a.Preview, a.Recheck) }

// String names the first few tasks and hosts, for the audit record. It is empty if nothing acted.
func (a Acts) String() string {
	few := func(words []string) string { return sentence(words, "and") }
	var parts []string
	if len(a.Preview) > 0 {
		parts = append(parts, "in the preview, "+few(describeActs(a.Preview, few)))
	}
	if len(a.Recheck) > 0 {
		parts = append(parts, "in the recheck, "+few(describeActs(a.Recheck, few)))
	}
	return strings.Join(parts, "; ")
}

// DescribeActs names every task and every host.
func DescribeActs(acted []Task) []string {
	return describeActs(acted, func(hosts []string) string { return strings.Join(hosts, ", ") })
}

func describeActs(acted []Task, join func([]string) string) []string {
	var lines []string
	for _, t := range acted {
		verb := "really changed"
		if !t.Changed {
			verb = "broke off and may have changed"
		}
		hosts := join(t.Hosts)
		if len(t.DelegatedTo) > 0 {
			hosts += " (delegated to " + join(t.DelegatedTo) + ")"
		}
		lines = append(lines, fmt.Sprintf("%q %s %s", t.Name, verb, hosts))
	}
	return lines
}

// Acted returns the tasks that ran for real and did more than read. p may be nil.
func (p *Preview) Acted() (acted []Task) {
	if p == nil {
		return nil
	}
	for _, t := range p.RanForReal {
		act := t
		act.Diff = ""
		act.ChangedHosts = nil
		act.Unfinished = nil
		if t.Changed {
			act.Hosts = t.ChangedHosts
			acted = append(acted, act)
		}
		if len(t.Unfinished) > 0 {
			act.Changed = false
			act.Hosts = t.Unfinished
			acted = append(acted, act)
		}
	}
	return acted
}

// Reads returns the tasks that ran for real and reported no change. p may be nil.
func (p *Preview) Reads() []Task {
	if p == nil {
		return nil
	}
	return filter(p.RanForReal, func(t Task) bool { return t.OnlyRead })
}

// EffectUnknown returns the tasks that ran for real under a release that did not tell changes from reads. p may be nil.
func (p *Preview) EffectUnknown() []Task {
	if p == nil {
		return nil
	}
	return filter(p.RanForReal, func(t Task) bool { return !t.OnlyRead && !t.Changed && len(t.Unfinished) == 0 })
}

// Remember notes tasks that acted in a check.
func (b *PlaybookHistory) Remember(acted []Task) { b.Acted = MergeTasks(b.Acted, acted) }

// forgetActs drops the tasks that an applied playbook no longer has, or has edited since they last acted.
func (b *PlaybookHistory) forgetActs(applied *Preview) {
	if !applied.whole() {
		return
	}
	b.Acted = filter(b.Acted, func(acted Task) bool {
		return slices.ContainsFunc(applied.Tasks, func(t Task) bool { return t.ID == acted.ID && t.Fingerprint == acted.Fingerprint })
	})
}

// MergeTasks lists each task that acted once, with all its hosts.
func MergeTasks(lists ...[]Task) (merged []Task) {
	for _, t := range slices.Concat(lists...) {
		t.Key = "" // it stands for every occurrence
		i := slices.IndexFunc(merged, func(other Task) bool { return other.ID == t.ID && other.Changed == t.Changed })
		if i < 0 {
			merged = append(merged, t)
			continue
		}
		t.Hosts = unique(slices.Concat(merged[i].Hosts, t.Hosts))
		t.DelegatedTo = unique(slices.Concat(merged[i].DelegatedTo, t.DelegatedTo))
		merged[i] = t
	}
	return merged
}
