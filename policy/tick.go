package policy

import "time"

const day = 24 * time.Hour

// Tick is what has fallen due with time, besides a drift check, which shows as Drift.Pending.
type Tick struct {
	FreezeEnded bool // the newest run expired under a freeze that has now ended
	Remind      bool
}

// Tick moves the environment on to Now. It leaves it untouched if nothing has fallen due.
func (g Gate) Tick() (t Tick) {
	env := g.Env
	env.Frozen = g.frozen()
	if !env.Frozen && env.ExpiredFrozen != 0 {
		t.FreezeEnded = env.ExpiredFrozen == env.LastRun
		env.ExpiredFrozen = 0
	}
	if !env.Frozen && env.CheckAfterFreeze {
		env.CheckAfterFreeze = false
		env.Drift.Pending = true
	}
	if g.checkDue() && env.Settled.Commit != "" && env.DestroyedBy == 0 {
		env.Drift.Pending = true
	}
	if due := g.driftReminderDue(); !due.IsZero() && !due.After(g.Now) {
		t.Remind = true
		env.Drift.ReportedAt = g.Now
	}
	return t
}

// checkDue counts the next time from now, so that however many were missed, one check makes up for them.
func (g Gate) checkDue() bool {
	drift := &g.Env.Drift
	rules := g.Rules.Drift
	passed := func(at time.Time) bool { return !at.IsZero() && !g.Now.Before(at) }
	scheduled := passed(drift.NextAt) && rules.Schedule != nil
	extra := passed(drift.ExtraAt)
	if scheduled || drift.ScheduleText != rules.ScheduleText {
		drift.ScheduleText = rules.ScheduleText
		drift.NextAt = time.Time{}
		if rules.Schedule != nil {
			drift.NextAt = rules.Schedule.Next(g.Now)
		}
	}
	if extra {
		drift.ExtraAt = time.Time{}
	}
	return scheduled || extra
}

// Reminder is the day's word on a report that still stands, and on what is unapplied. last may be nil.
func (g Gate) Reminder(last *Report) *Report {
	reminder := Report{Env: g.Env.Name, Commit: g.Env.Settled.Commit, Condition: Clean, CheckedAt: g.Env.Drift.CheckedAt}
	if last != nil && last.Condition != Clean {
		reminder = *last
		reminder.ID = 0
		reminder.Of = last.ID
	}
	reminder.Reminder = true
	reminder.CreatedAt = g.Now
	reminder.Unapplied = g.Env.Unapplied
	return &reminder
}
