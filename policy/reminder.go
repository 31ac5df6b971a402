package policy

import (
	"slices"
	"time"
)

// Reminder is a second call to those who can move a run on.
type Reminder struct {
	State    State     `json:"state"`              // held or waiting; each has its own people, and so its own reminders
	Expiring bool      `json:"expiring,omitempty"` // it is the last one, just before the run expires
	At       time.Time `json:"at"`
}

// Called returns who can move the run on. Nobody is called while a stop stands, as they could do nothing.
func (v Verdict) Called(r *Run) []Person {
	obstacle, _ := v.Blocker()
	if r.State == Held || r.State == Waiting && obstacle.Level != Stop {
		return slices.Concat(v.Destroyers, filter(v.NeededFrom, func(p Person) bool { return !includes(v.Destroyers, p) }))
	}
	return nil
}

// Remind adds the reminder that has fallen due, if any. It counts only the time in which someone could act,
// from when it first finds that so.
func (g Gate) Remind(r *Run) {
	if g.Rules.Remind == 0 || r.State != Held && r.State != Waiting || len(g.Judge(r).Called(r)) == 0 {
		r.CalledAt = time.Time{}
		return
	}
	if r.CalledAt.IsZero() {
		r.CalledAt = g.Now
	}
	if g.passed(g.reminderDue(r)) && !g.overdue(r) {
		r.Reminders = append(r.Reminders, Reminder{State: r.State, Expiring: g.passed(g.lastCall(r)), At: g.Now})
	}
}

func (g Gate) reminderDue(r *Run) time.Time {
	if r == nil || r.CalledAt.IsZero() {
		return time.Time{}
	}
	sent := filter(r.Reminders, func(m Reminder) bool { return m.State == r.State })
	last := g.lastCall(r)
	switch {
	case slices.ContainsFunc(sent, func(m Reminder) bool { return m.Expiring }), !r.CalledAt.Before(last):
		return time.Time{}
	case len(sent) > 0:
		return last
	default:
		return earliest(r.CalledAt.Add(g.Rules.Remind), last)
	}
}

// lastCall leaves time to read the card.
func (g Gate) lastCall(r *Run) time.Time { return r.ExpiresAt.Add(-min(time.Hour, g.Rules.Expires/4)) }
