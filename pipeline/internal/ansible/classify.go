package ansible

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
)

// classifier sorts the results of a check run into the lists.
type classifier struct {
	changed, blind, failed, unreached list
	warnings                          []string

	reachedAny bool
	rescues    rescues
	awaited    []awaited // in this play
}

// awaited is a task that a blind spot may lead a host to. It is one itself, unless the check comes to it after all.
type awaited struct {
	unseen
	host string
}

// classify reads the events of a check run. It leaves Problem to the caller.
func classify(events []event) policy.Preview {
	hosts := reachedHosts(events)
	c := classifier{reachedAny: len(hosts) > 0, rescues: countRescues(events)}
	narrowed := false
	for _, e := range events {
		switch e.Kind {
		case kindStart:
			narrowed = e.Narrowed
		case kindResult:
			c.result(e)
		case kindHandlers:
			c.endPlay()
		case kindNoHosts:
			c.emptyPlay(e)
		case kindUnreached:
			c.neverReached(e.Unseen)
		default:
		}
	}
	return policy.Preview{
		Changed: c.changed.ranked(), Blind: c.blind.ranked(), RanForReal: ranForReal(events),
		Failed: c.failed.tasks(), Unreached: c.unreached.ranked(),
		Tasks: tasksSeen(events), Hosts: hosts, Warnings: c.warnings, Narrowed: narrowed,
	}
}

// result gives a task the union of what its items are.
func (c *classifier) result(e event) {
	var tolerated reason
	switch {
	case c.rescues.claim(e):
		tolerated = reasonRescued
	case e.Status == statusFailed && e.Ignored:
		tolerated = reasonIgnored
	case e.Status == statusFailed && e.Error != interrupted, e.Status == statusUnreachable:
		c.failed.add(policy.Deed{Task: e.entry(), Host: e.Host}, "")
	}
	for _, r := range e.parts() {
		c.part(e, r, tolerated)
	}
	c.awaited = slices.DeleteFunc(c.awaited, func(a awaited) bool { return a.host == e.Host && a.Task.route == e.Task.route })
	for _, u := range e.Unseen {
		c.awaited = append(c.awaited, awaited{u, e.Host})
	}
}

// part lists a result as blind or as a change, and never as both: what rests on a doubt is no prediction.
func (c *classifier) part(e event, r result, tolerated reason) {
	v := r.verdict
	why := v.Doubt
	if r.Status == statusFailed && !r.Real && why.Reason == "" {
		why.Reason = tolerated
	}
	switch d := e.deed(r); {
	case v.Inert, r.Status == statusUnreachable, r.Status == statusFailed && tolerated == "":
	case r.Real && why.Reason == reasonOutdated: // what it read is in doubt, and not what it does
	case why.Reason != "":
		c.blindSpot(e.Task, d, why, e.Inputs)
	case r.Real && !e.Task.onController(): // no prediction: see ranForReal
	case r.Status == statusOK && (v.WouldRun || e.Task.changes(r)):
		if !v.WouldRun || r.Hidden {
			d.Task.Concealed = r.Concealed
		}
		c.changed.add(d, r.Diff)
	}
}

func (c *classifier) blindSpot(t *task, d policy.Deed, why doubt, inputs string) {
	if !t.mayAct() {
		return
	}
	d.Task.Why = why.String()
	if inputs != "" {
		d.Task.Inputs = []string{inputs}
	}
	c.blind.add(d, "")
}

func (c *classifier) endPlay() {
	for _, a := range c.awaited {
		c.blindSpot(a.Task, a.deed(a.host), a.Doubt, a.Inputs)
	}
	c.awaited = nil
}

func (c *classifier) neverReached(tasks []unseen) {
	for _, u := range tasks {
		for _, host := range u.Hosts {
			if u.Task.mayAct() {
				c.unreached.add(u.deed(host), "")
			}
		}
	}
}

func (c *classifier) emptyPlay(e event) {
	if !c.reachedAny || e.Excluded { // the whole run is a problem, or the real run has no such play either
		return
	}
	entry := e.Task.entry(1)
	entry.Why = doubt{Reason: reasonNoHosts}.String()
	c.blind.row(entry)
	warning := fmt.Sprintf("The play %s matched no host, so it was not previewed.", e.Task.place)
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}
