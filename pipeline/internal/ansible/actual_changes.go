package ansible

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// actualChanges sorts the changes of a real run by what the preview said of that task on that host.
func actualChanges(events []event, preview policy.Preview) policy.ActualChanges {
	foreseen := visits(preview.Changed)
	// A task that ran for real in the preview was shown, but nothing about its next run was predicted.
	shown := visits(slices.Concat(preview.Blind, preview.RanForReal))

	var predicted, announced, notShown list
	for _, e := range events {
		if e.Kind != kindResult || !slices.ContainsFunc(e.parts(), e.Task.changes) {
			continue
		}
		entry := e.entry()
		switch {
		case preview.Absent:
			announced.add(entry, e.Host, "")
		case foreseen[visit{e.Host, entry.Key}]:
			predicted.add(entry, e.Host, "")
		case shown[visit{e.Host, entry.Key}], slices.ContainsFunc(preview.Blind, e.isInside):
			announced.add(entry, e.Host, "")
		default:
			notShown.add(entry, e.Host, "")
		}
	}
	return policy.ActualChanges{Predicted: predicted.tasks(), Announced: announced.tasks(), NotShown: notShown.tasks()}
}

func visits(tasks []policy.Task) map[visit]bool {
	all := map[visit]bool{}
	for _, t := range tasks {
		for _, host := range t.Hosts {
			all[visit{host, t.Key}] = true
		}
	}
	return all
}

// isInside reports whether e comes from a blind include, or from a play that had no hosts in the preview.
func (e event) isInside(blind policy.Task) bool {
	route := strings.TrimRight(blind.Key, "0123456789")
	return route != "" && route != e.Task.route && strings.HasPrefix(e.Task.route, route) &&
		(len(blind.Hosts) == 0 || slices.Contains(blind.Hosts, e.Host))
}
