package policy

import (
	"slices"
	"strings"
)

// Foresight is what a preview had said of a change.
type Foresight int

// What an approver was told of a change.
const (
	NotShown  Foresight = iota
	Announced           // as a task that could not be previewed
	Predicted
)

// Deed is what one task does to one host, for one item if it has any.
type Deed struct {
	Task Task
	Host string
	Item string // the item's Key
}

// Foresaw says what the preview told of a deed of the real run.
func (p *Preview) Foresaw(d Deed) Foresight {
	switch {
	case p.Absent:
		return Announced
	case slices.ContainsFunc(p.Changed, d.isPredictedBy):
		return Predicted
	// A task that ran for real in the preview was shown, but nothing about its next run was predicted.
	case p.announces(d), slices.ContainsFunc(p.RanForReal, d.isAnnouncedBy):
		return Announced
	default:
		return NotShown
	}
}

func (p *Preview) announces(d Deed) bool {
	return slices.ContainsFunc(p.Blind, d.isAnnouncedBy) ||
		slices.ContainsFunc(p.Failed, d.isAnnouncedBy) ||
		slices.ContainsFunc(p.Unreached, d.isAnnouncedBy)
}

// isPredictedBy goes by the item where there is one, since the turns of a looped include shift with its list.
func (d Deed) isPredictedBy(told Task) bool {
	sameTask := told.Key == d.Task.Key || d.Item != "" && len(told.Items) > 0 && told.route() == d.Task.route()
	return sameTask && d.isAmong(told)
}

// isAnnouncedBy also takes a task from inside a blind include, or from a play that had no hosts in the preview.
func (d Deed) isAnnouncedBy(told Task) bool {
	route := told.route()
	switch {
	case route == "" || !strings.HasPrefix(d.Task.route(), route):
		return false
	case route == d.Task.route():
		return d.isAmong(told)
	default:
		return len(told.Hosts) == 0 || d.isFor(told.Hosts) || slices.Contains(told.Hosts, d.Host)
	}
}

// isAmong compares hosts and items. A task that was told without items or delegates stands for all that it may have.
func (d Deed) isAmong(told Task) bool {
	if len(told.For) == 0 && d.isFor(told.Hosts) {
		return true
	}
	if !slices.Contains(told.Hosts, d.Host) {
		return false
	}
	items := told.itemsOn(d.Host)
	return d.Item == "" || len(items) == 0 || slices.ContainsFunc(items, func(item Item) bool { return item.Key == d.Item })
}

// isFor reports whether the deed is delegated, on behalf of none but these hosts.
func (d Deed) isFor(hosts []string) bool {
	return len(d.Task.For) > 0 && !slices.ContainsFunc(d.Task.For, func(host string) bool { return !slices.Contains(hosts, host) })
}

// deeds takes a task apart.
func (t Task) deeds() (deeds []Deed) {
	for _, host := range t.Hosts {
		items := t.itemsOn(host)
		if len(items) == 0 {
			deeds = append(deeds, Deed{Task: t, Host: host})
		}
		for _, item := range items {
			deeds = append(deeds, Deed{Task: t, Host: host, Item: item.Key})
		}
	}
	return deeds
}

// keepDeeds keeps the hosts and items of each task that are wanted, and the tasks that have any left.
func keepDeeds(tasks []Task, wanted func(Deed) bool) (kept []Task) {
	for _, t := range tasks {
		deeds := filter(t.deeds(), wanted)
		if len(deeds) == 0 {
			continue
		}
		t.Hosts = filter(t.Hosts, func(host string) bool {
			return slices.ContainsFunc(deeds, func(d Deed) bool { return d.Host == host })
		})
		t.Items = filter(t.Items, func(item Item) bool {
			return slices.ContainsFunc(deeds, func(d Deed) bool { return d.Item == item.Key })
		})
		kept = append(kept, t)
	}
	return kept
}
