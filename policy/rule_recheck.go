package policy

import (
	"fmt"
	"slices"
)

// whole reports whether the preview came to the end of the playbook.
func (p *Preview) whole() bool { return p != nil && !p.Absent && p.Problem == "" }

// Recheckable reports whether there is a preview to hold a second check against. One that stopped at a task will do.
func (p *Preview) Recheckable() bool { return p.whole() || p != nil && len(p.Failed) > 0 }

// FailsAnew reports whether a check made just before the apply has a problem that the approved preview did not.
// It may fail where that did, or in a task that that never reached.
func (p *Preview) FailsAnew(approved *Preview) bool {
	if p.Problem == "" {
		return false
	}
	waived := &Preview{Failed: approved.Failed, Unreached: approved.Unreached}
	return len(p.Failed) == 0 || len(keepDeeds(p.Failed, func(d Deed) bool { return !waived.announces(d) })) > 0
}

// Exceeds lists what a check made just before the apply would do, and the approved preview did not say.
// Hosts and items are compared. Contents are not, since a template may differ every time.
func (p *Preview) Exceeds(approved *Preview) []string {
	var news []string
	unreached := slices.Concat(approved.Failed, approved.Unreached)
	isNew := func(host string) bool {
		return !approved.reaches(host) && !slices.ContainsFunc(unreached, func(t Task) bool { return slices.Contains(t.Hosts, host) })
	}
	if hosts := filter(p.Hosts, isNew); len(hosts) > 0 {
		news = append(news, "The playbook now also reaches "+sentence(hosts, "and")+".")
	}
	untold := func(d Deed) bool {
		return !slices.ContainsFunc(approved.Changed, d.isPredictedBy) && !approved.announces(d)
	}
	for _, t := range FoldTasks(keepDeeds(p.Changed, untold)) {
		news = append(news, fmt.Sprintf("%q would now change %s.", t.Name, t.whereAndWhat()))
	}
	// A command that was skipped by its condition, and no longer is, can never be more than a blind spot.
	unlisted := func(d Deed) bool {
		return untold(d) && !slices.ContainsFunc(approved.Blind, func(told Task) bool { return told.ID == d.Task.ID && d.isAmong(told) })
	}
	for _, t := range FoldTasks(keepDeeds(p.Blind, unlisted)) {
		news = append(news, fmt.Sprintf("%q, which cannot be previewed, may now run on %s.", t.Name, t.whereAndWhat()))
	}
	return news
}

func (t Task) whereAndWhat() string {
	hosts := sentence(t.Hosts, "and")
	switch labels := t.Labels(); {
	case len(labels) > 0:
		return hosts + ", for " + sentence(labels, "and")
	case len(t.Items) > 0 && len(t.For) == 0:
		return hosts + ", for " + count(len(t.Items), "item") + " that the preview did not have"
	default:
		return hosts
	}
}
