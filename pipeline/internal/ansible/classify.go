package ansible

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// classifier sorts the results of a check run into the three lists.
type classifier struct {
	changed, blind list
	warnings       []string

	reachedAny bool
	rescues    rescues
	taint      taint
	notified   map[string][]string // by host: what the blind tasks of this play may notify
	handled    map[visit]bool      // the handlers that ran in this play, by route
}

// classify reads the events of a check run. It leaves Problem to the caller.
func classify(events []event) policy.Preview {
	hosts := reachedHosts(events)
	c := classifier{
		reachedAny: len(hosts) > 0,
		rescues:    countRescues(events),
		taint:      taint{},
		notified:   map[string][]string{},
		handled:    map[visit]bool{},
	}
	for _, e := range events {
		switch e.Kind {
		case kindResult:
			c.result(e)
		case kindHandlers:
			c.endPlay(e.Handlers)
		case kindNoHosts:
			c.emptyPlay(e.Task)
		case kindMeta:
			if name := c.taint.find(anyHost, e.Task.When); name != "" {
				c.warn("The meta task %s depends on %s, so the real run may reach tasks that the preview did not.", e.Task.place, name)
			}
		default:
		}
	}
	return policy.Preview{
		Changed: c.changed.tasks(), Blind: c.blind.tasks(), RanForReal: ranForReal(events),
		Tasks: tasksSeen(events), Hosts: hosts, Warnings: c.warnings,
	}
}

// result gives a task the union of what its items are.
func (c *classifier) result(e event) {
	t := e.Task
	var why string
	for _, r := range e.parts() {
		switch {
		case r.Status == statusSkipped:
			why = cmp.Or(why, c.whySkipped(e, r))
			continue
		case r.Status == statusUnreachable:
			continue
		case r.Real && !t.onController(): // no prediction: see ranForReal
		case r.Status == statusOK && (t.changes(r) || r.WouldRun):
			entry := e.entry()
			if !r.WouldRun {
				entry.Concealed = r.Concealed
			}
			c.changed.add(entry, e.Host, r.Diff)
		}
		why = cmp.Or(why, dependsOn(c.taint.find(e.Host, t.When, t.Loop, t.Inputs)))
	}
	switch {
	case c.rescues.claim(e):
		why = whyRescued
		c.warn("%s failed in the preview and was rescued, so the rest of its block was not previewed.", t.place)
	case e.Status == statusFailed && e.Ignored:
		why = whyIgnored
	}

	c.taint.record(e.Host, t, why != "")
	if t.Handler {
		c.handled[visit{e.Host, t.route}] = true
	}
	if why != "" {
		c.blindSpot(t, e.occurrence, e.Host, why)
	}
}

// whySkipped returns why a skip predicts nothing, or "" if the real run will skip it too.
func (c *classifier) whySkipped(e event, r result) string {
	t := e.Task
	switch {
	case r.Conditional && r.FalseCondition != "":
		return dependsOn(c.taint.find(e.Host, []string{r.FalseCondition}, t.Loop))
	case r.Conditional, t.Loops && len(e.items) == 0:
		return dependsOn(c.taint.find(e.Host, t.When, t.Loop))
	case r.NothingToDo:
		return ""
	case r.Hidden && len(t.When) > 0:
		return whyHidden
	default:
		return whyUnsupported
	}
}

func (c *classifier) blindSpot(t *task, occurrence int, host, why string) {
	c.notified[host] = append(c.notified[host], t.Notify...)
	if t.onController() && !t.MayClaim && !slices.Contains(includeModules, t.Module) {
		return // it can act on no host, only through the variables that it taints
	}
	entry := t.entry(occurrence)
	entry.Why = why
	c.blind.add(entry, host, "")
}

// endPlay finds the handlers that left no event because what notifies them was blind. They may notify others.
func (c *classifier) endPlay(handlers []*task) {
	for found := true; found; {
		found = false
		for _, handler := range handlers {
			for host, notifications := range c.notified {
				if !c.handled[visit{host, handler.route}] && slices.ContainsFunc(notifications, handler.hears) {
					c.handled[visit{host, handler.route}] = true
					found = true
					c.blindSpot(handler, 1, host, whyNotified)
				}
			}
		}
	}
	clear(c.notified)
	clear(c.handled)
}

// hears reports whether a notification, as written, may be meant for this handler.
func (t *task) hears(notification string) bool {
	_, withoutRole, _ := strings.Cut(notification, " : ")
	return withoutRole == t.Name || mayRenderAlike(notification, t.Name) ||
		slices.ContainsFunc(t.Listen, func(topic string) bool { return mayRenderAlike(notification, topic) })
}

// mayRenderAlike compares two templates by the text before their first expression.
func mayRenderAlike(a, b string) bool {
	a, _, aGoesOn := strings.Cut(a, "{{")
	b, _, bGoesOn := strings.Cut(b, "{{")
	return a == b || aGoesOn && strings.HasPrefix(b, a) || bGoesOn && strings.HasPrefix(a, b)
}

func (c *classifier) emptyPlay(play *task) {
	if !c.reachedAny {
		return // the whole run is a problem
	}
	entry := play.entry(1)
	entry.Why = whyNoHosts
	c.blind.row(entry)
	c.warn("The play %s matched no host, so it was not previewed.", play.place)
}

func (c *classifier) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}
