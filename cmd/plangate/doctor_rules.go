package main

import (
	"strings"
	"time"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// checkRules looks for what the configuration allows, and yet would keep the gate closed or open.
func checkRules(c *config.Config, now time.Time) (lines checkup.Lines) {
	for _, name := range c.Names() {
		checkApprovers(lines.About(checkup.Approvers, name), c.Environments[name].Rules)
		checkSchedules(lines.About(checkup.Schedules, name), c.Environments[name], now)
	}
	if len(c.Admins) == 0 {
		lines.About(checkup.Approvers, "").Warn("nobody can unfreeze, or clear an interrupted apply: name someone under admins")
	}
	return lines
}

// checkApprovers counts how many of a commit's authors the approvers can spare, since no author counts for it.
func checkApprovers(note checkup.Note, r policy.Rules) {
	const fix = "add an approver"
	have := len(r.Approvers)
	need := r.Approvals
	spare := have - need
	switch {
	case r.SelfApproval:
		note.Warn("self_approval lets authors approve their own changes: remove it once a second person can")
	case len(r.Teams.Approvers) > 0:
		note.Pass("with %d needed, keep at least %d members of its teams in people", need, need+1)
	case spare == 0 && have == len(r.People):
		note.Fail("with %d of %d approvers needed, and no author counting, nobody in people can get a change approved: %s", need, have, fix)
	case spare == 0:
		note.Warn("with %d of %d approvers needed, a change by one of them can never be approved: %s", need, have, fix)
	case spare == 1 && r.BarMerger:
		note.Warn("with %d of %d approvers needed and bar_merger, a change that one writes and another merges can never be approved: %s", need, have, fix)
	case spare == 1:
		note.Warn("with %d of %d approvers needed, a change that two of them write together can never be approved: %s", need, have, fix)
	default:
		note.Pass("with %d of %d needed, enough are left even if two wrote a change together", need, have)
	}
}

func checkSchedules(note checkup.Note, env *config.Environment, now time.Time) {
	const layout = "Mon 2 Jan 2006 15:04 MST"
	drift := env.Rules.Drift
	switch {
	case drift.Schedule == nil:
		note.Pass("no drift.schedule, so no regular drift check")
	case strings.Contains(drift.ScheduleText, "@every"): // it counts from the last check
		note.Pass("drift check %q, next by %s", drift.ScheduleText, drift.Schedule.Next(now).Format(layout))
	default:
		note.Pass("drift check %q, next at %s", drift.ScheduleText, drift.Schedule.Next(now).Format(layout))
	}
	for _, window := range env.Rules.Windows {
		gate := policy.Gate{Rules: policy.Rules{Windows: []policy.Window{window}}, Env: &policy.Environment{}, Now: now}
		next := window.Starts.Next(now)
		if freeze, frozen := gate.Freeze(); !frozen {
			note.Pass("freeze %q, next from %s to %s", window.Reason, next.Format(layout), next.Add(window.For).Format(layout))
		} else if next.After(freeze.Until) {
			note.Warn("freeze %q is in force: nothing is applied before %s", window.Reason, freeze.Until.Format(layout))
		} else {
			note.Warn("freeze %q is in force, and another of its windows starts on %s, with no gap: if that is not meant, shorten its \"for\"",
				window.Reason, next.Format(layout))
		}
	}
}
