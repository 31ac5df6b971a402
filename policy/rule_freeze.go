package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Schedule gives the first of its times that is after t, or the zero time if there is none.
type Schedule interface {
	Next(t time.Time) time.Time
}

// Window is a freeze that comes round. For is elapsed time, so a change of the clocks moves its end on the wall.
type Window struct {
	Starts Schedule
	For    time.Duration
	Reason string
}

// Freeze is a time in which nothing is applied. It has either an end, or someone who began it.
type Freeze struct {
	Reason string    `json:"reason"`
	By     string    `json:"by,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

func (f Freeze) String() string {
	if f.By != "" {
		return fmt.Sprintf("Frozen by %s until an admin unfreezes it: %s", f.By, f.Reason)
	}
	return fmt.Sprintf("Frozen until %s: %s", f.Until.UTC().Format("Mon 2 Jan 15:04 UTC"), f.Reason)
}

func (g Gate) judgeFreeze(r *Run, _ *Verdict) []Finding {
	freeze, frozen := g.Freeze()
	if !frozen || r.State == Held {
		return nil
	}
	return []Finding{Stop.finding(TopicFreeze, "%s", freeze)}
}

// WaitsForFreeze says why the run's preview cannot be made now, or is empty. Under a freeze, nothing may write to a host.
func (g Gate) WaitsForFreeze(r *Run) string {
	freeze, frozen := g.Freeze()
	if _, broken := g.glassBreaker(r); !frozen || broken || r.Screening.Writer == "" {
		return ""
	}
	return fmt.Sprintf("The preview waits for the freeze to end, since %s may change hosts even in check mode. %s", r.Screening.Writer, freeze)
}

// Writer names a task of this code that would change a host in check mode, by its looks or because it has before.
func (b PlaybookHistory) Writer(code []PreviewCode) string {
	for _, c := range code {
		if c.Writes || b.hasActed(c) {
			return c.What + " (" + c.Place() + ")"
		}
	}
	return ""
}

// hasActed goes by the task's file and name, since lines move.
func (b PlaybookHistory) hasActed(c PreviewCode) bool {
	return slices.ContainsFunc(b.Acted, func(t Task) bool {
		named := slices.ContainsFunc(c.Lines, func(l Line) bool { return l.Number == t.Line || strings.Contains(l.Text, t.Name) })
		return named && (c.Downloaded || t.File == c.File)
	})
}

// Freeze returns the freeze in force: a manual one, or else the window that ends last.
func (g Gate) Freeze() (freeze Freeze, frozen bool) {
	if g.Env.Freeze != nil {
		return *g.Env.Freeze, true
	}
	for _, w := range g.Rules.Windows {
		for start := w.Starts.Next(g.Now.Add(-w.For)); !start.IsZero() && !start.After(g.Now); start = w.Starts.Next(start) {
			if end := start.Add(w.For); end.After(freeze.Until) {
				freeze = Freeze{Reason: w.Reason, Until: end}
				frozen = true
			}
		}
	}
	return freeze, frozen
}

func (g Gate) frozen() bool {
	_, frozen := g.Freeze()
	return frozen
}

func (g Gate) frozenAt(t time.Time) bool {
	g.Now = t
	return g.frozen()
}

func (g Gate) askFreeze(p Person, reason string) error {
	switch {
	case reason == "":
		return refuse("Give a reason: /plangate freeze %s REASON", g.Env.Name)
	case g.Env.Freeze != nil:
		return refuse("%s is frozen already. %s", g.Env.Name, g.Env.Freeze)
	}
	g.Env.Freeze = &Freeze{Reason: reason, By: p.Name}
	return nil
}

func (g Gate) askUnfreeze() error {
	freeze, frozen := g.Freeze()
	switch {
	case !frozen:
		return refuse("%s is not frozen.", g.Env.Name)
	case freeze.By == "":
		return refuse("That freeze comes from the configuration, and ends by itself; Break glass sets it aside for one run. %s", freeze)
	}
	g.Env.Freeze = nil
	g.Env.UnfrozenAt = g.Now
	return nil
}

// ReplanAfterFreeze plans again a run that expired under a freeze.
func (g Gate) ReplanAfterFreeze(expired *Run) *Run {
	return g.replan(expired, AfterFreeze, expired.AskedBy)
}
