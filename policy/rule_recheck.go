package policy

import (
	"fmt"
	"slices"
)

// Recheckable reports whether there is a preview to hold a second check against.
func (p *Preview) Recheckable() bool { return p != nil && !p.Absent && p.Problem == "" }

// Exceeds lists what a check made just before the apply would do, and the approved preview did not say.
// Contents are not compared, since a template may differ every time.
func (p *Preview) Exceeds(approved *Preview) []string {
	var news []string
	if hosts := filter(p.Hosts, func(host string) bool { return !approved.reaches(host) }); len(hosts) > 0 {
		news = append(news, "The playbook now also reaches "+sentence(hosts, "and")+".")
	}
	shown := map[string][]string{}
	for _, t := range approved.Changed {
		shown[t.Key] = append(shown[t.Key], t.Hosts...)
	}
	for _, t := range narrow(p.Changed, func(t Task, host string) bool { return !slices.Contains(shown[t.Key], host) }) {
		news = append(news, fmt.Sprintf("%q would now change %s.", t.Name, sentence(t.Hosts, "and")))
	}
	// A command that was skipped by its condition, and no longer is, can never be more than a blind spot.
	for _, t := range narrow(p.Blind, func(t Task, host string) bool { return !approved.lists(t.ID, host) }) {
		news = append(news, fmt.Sprintf("%q, which cannot be previewed, may now run on %s.", t.Name, sentence(t.Hosts, "and")))
	}
	return news
}
