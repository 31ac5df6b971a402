package policy

import (
	"slices"
	"time"
)

// NextDue returns when time alone next gives Tick or Expire something to do, or the zero time for never.
// Nothing looks at the environment before then, so whatever else waits for a time has to be listed here.
// Too early is harmless. open may be nil.
func (g Gate) NextDue(open *Run) time.Time {
	return earliest(
		g.expiryDue(open),
		g.appointment(open).due(),
		g.reminderDue(open),
		g.Env.Probation.Until,
		g.freezeDue(),
		g.driftCheckDue(),
		g.driftReminderDue(),
	)
}

// earliest passes over zero times.
func earliest(times ...time.Time) time.Time {
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (Gate) expiryDue(open *Run) time.Time {
	if open == nil || open.State == Planning || open.State == Applying {
		return time.Time{}
	}
	return open.ExpiresAt
}

func (g Gate) freezeDue() (due time.Time) {
	freeze, frozen := g.Freeze()
	switch {
	case frozen != g.Env.Frozen, !frozen && (g.Env.ExpiredFrozen != 0 || g.Env.CheckAfterFreeze):
		return g.Now
	case frozen:
		return freeze.Until
	}
	for _, w := range g.Rules.Windows {
		due = earliest(due, w.Starts.Next(g.Now))
	}
	return due
}

func (g Gate) driftCheckDue() time.Time {
	drift := g.Env.Drift
	if drift.ScheduleText != g.Rules.Drift.ScheduleText {
		return g.Now
	}
	return earliest(drift.NextAt, drift.ExtraAt)
}

func (g Gate) driftReminderDue() time.Time {
	drift := g.Env.Drift
	since := []time.Time{g.Now.Add(-day), drift.ReportedAt}
	switch {
	case drift.Condition == "":
		return time.Time{}
	case drift.Condition != Clean:
	case g.Rules.Drift.Schedule != nil && len(g.Env.Unapplied) > 0:
		since = append(since, g.Env.Unapplied[0].Time)
	default:
		return time.Time{}
	}
	due := slices.MaxFunc(since, time.Time.Compare).Add(day)
	if drift.Pending && due.Sub(drift.CheckedAt) >= day { // as after downtime: the check speaks first
		return time.Time{}
	}
	return due
}
