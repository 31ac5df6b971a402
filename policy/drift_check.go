package policy

import (
	"cmp"
	"maps"
	"time"
)

// AfterFailedCheck is the next step for any drift check that failed.
const AfterFailedCheck = "Mend the cause. The next check says whether it worked."

// DriftCheckBlocker returns why the tools cannot be asked about drift right now, or nil.
func (g Gate) DriftCheckBlocker() *Failure {
	env := g.Env
	switch {
	case env.PartialRun != 0 && env.LockedByRun == 0:
		return &Failure{Layer: LayerGate, ByDesign: true,
			Summary: "Only a part of a commit is applied, so the rest cannot be told from drift.",
			Next:    "Approve the remainder, or use /plangate rollback " + env.Name + "."}
	case env.PartApplied || env.LockedByRun != 0:
		return &Failure{Layer: LayerGate, ByDesign: true,
			Summary: "The last apply did not finish, so what it left undone cannot be told from drift.",
			Next:    cmp.Or(env.LockReason(), "Press Plan again, or merge a fix.")}
	case env.Settled.Settings != env.Noticed.Settings:
		return &Failure{Layer: LayerGate, ByDesign: true,
			Summary: "The settings changed and that is not applied yet, so their effect cannot be told from drift.",
			Next:    "Decide on the open run, or ask for one with /plangate plan " + env.Name + "."}
	default:
		return nil
	}
}

// RecordDriftCheck records a drift check. It returns the report to store, which is last if the findings are the same and nil
// if there is nothing to say, and whether to repair the drift unasked. failure is what kept the check from finishing.
func (g Gate) RecordDriftCheck(last *Report, result PreviewResult, failure *Failure) (report *Report, repair bool) {
	drift := &g.Env.Drift
	g.Env.forgetDepartedHosts(result.Preview)
	report = g.report(result, cmp.Or(failure, result.inconclusive(g.Env)))
	drift.Pending = false
	drift.Acted = nil
	drift.Condition = report.Condition
	drift.CheckedAt = g.Now
	drift.Unchecked = report.Unchecked
	if report.Failure == nil {
		drift.LastSuccessAt = g.Now
	}
	standing := len(report.Standing()) > 0
	if report.Condition == Clean || report.Condition == Drifted && !standing {
		drift.Repaired = false
	}
	if report.Condition == Drifted && standing && g.Rules.Drift.Reconcile == ReconcileAuto {
		report.WhyNotAuto = g.whyNotAuto(result)
		repair = report.WhyNotAuto == ""
	}
	switch {
	case last != nil && last.signature() == report.signature():
		report.ID = last.ID
		report.Channel = last.Channel
		report.Previous = last.Previous
		report.CreatedAt = last.CreatedAt
		report.Checks = last.Checks + 1
		report.Overwritten = last.Overwritten
	case last == nil && report.Condition == Clean:
		return nil, false
	default:
		drift.ReportedAt = g.Now
		report.recall(last)
	}
	return report, repair
}

// recall keeps in sight what the last report's checks overwrote, until a check has been able to tell how things stand.
func (r *Report) recall(last *Report) {
	if last == nil {
		return
	}
	earlier := last.Acted()
	if last.Failure != nil {
		earlier = MergeTasks(last.Overwritten, earlier)
	}
	r.Overwritten = filter(earlier, func(t Task) bool { return !hasTask(r.Acted(), t.ID) })
}

func (g Gate) report(result PreviewResult, failure *Failure) *Report {
	env := g.Env
	r := &Report{
		Env: env.Name, Commit: env.Settled.Commit, Condition: Clean, Previous: env.Drift.Condition, Failure: failure,
		Unapplied: env.Unapplied, Checks: 1, CreatedAt: g.Now, CheckedAt: g.Now,
	}
	since := map[string]time.Time{}
	if failure != nil { // a failed check forgets nothing
		maps.Copy(since, env.Drift.Since)
	}
	found := differences(result.Plan, result.Preview)
	for _, task := range env.Drift.Acted {
		found = append(found, Difference{Task: &task, Overwritten: true})
	}
	for _, d := range found {
		if g.Rules.Drift.ignores(d) {
			r.Ignored++
			continue
		}
		d.Since = cmp.Or(env.Drift.Since[d.key()], g.Now)
		r.Condition = Drifted
		r.Differences = append(r.Differences, d)
		since[d.key()] = d.Since
	}
	if result.Preview != nil {
		r.Unchecked = len(result.Preview.Blind)
	}
	switch {
	case env.PartApplied:
		r.Condition = Unfinished
	case failure != nil:
		r.Condition = CheckFailed
	}
	env.Drift.Since = since
	return r
}

// inconclusive returns why a result that came without an error still cannot be called clean.
func (result PreviewResult) inconclusive(env *Environment) *Failure {
	const next = AfterFailedCheck
	p := result.Preview
	switch {
	case result.State.differs(env):
		return &Failure{Layer: LayerTerraform, Summary: "The state is gone, or is not the one last seen here.", Next: next}
	case result.Plan != nil && result.Plan.Incomplete:
		return &Failure{Layer: LayerTerraform, Summary: "The plan is incomplete.", Next: next}
	case p != nil && (p.Absent || len(p.Hosts) == 0):
		return &Failure{Layer: LayerAnsible, Summary: "Ansible reached no host.", Detail: p.Error, Next: next}
	case p != nil && p.Problem != "":
		return &Failure{Layer: LayerAnsible, Summary: "Ansible's check did not finish on every host.", Detail: p.Error, Next: next}
	case p != nil && len(env.newlyDown(p)) > 0:
		summary := "Ansible's check did not finish on every host. It covered all but " + someHosts(env.newlyDown(p)) + "."
		return &Failure{Layer: LayerAnsible, Summary: summary, Detail: p.WhyLeftOut, Next: next}
	default:
		return nil
	}
}

func (g Gate) whyNotAuto(result PreviewResult) string {
	switch {
	case g.Env.Drift.Repaired:
		return "a repair has been tried, and the drift is still there"
	case g.Env.Settled != g.Env.Applied:
		return "the settled commit or settings needed no apply, so nobody has approved them"
	case len(g.Env.Inherited) > 0:
		return "another environment has changed what this one reads, and nobody has approved the effect here"
	case g.frozen():
		return "the environment is frozen"
	default:
		return g.Rules.Drift.unsafeToRepair(result.Plan, result.Preview)
	}
}

// Repair starts the run that a check asked for, unless another is open.
func (g Gate) Repair(report *Report, open *Run) *Run {
	if open != nil {
		report.WhyNotAuto = "another run is open"
		return nil
	}
	return g.reconcile(AutoRepair, DriftFound, "")
}

// reconcile makes a run of both tools at the settled commit, so that nothing unapplied comes with it.
func (g Gate) reconcile(repair Repair, cause Cause, askedBy string) *Run {
	r := g.Start(cause, askedBy)
	r.Commit = g.Env.Settled.Commit
	r.Repair = repair
	g.Env.Drift.Repaired = true
	return r
}

// Reconcilable returns why a report's button is dead, or nil.
func (g Gate) Reconcilable(report *Report) error {
	env := g.Env
	switch {
	case g.Rules.Drift.Reconcile == ReconcileOff:
		return refuse("drift.reconcile is off for %s. Merge a change, or use /plangate plan %[1]s.", env.Name)
	case env.DestroyedBy != 0:
		return refuse("%s has been destroyed since, by run %d.", env.Name, env.DestroyedBy)
	case report.Env != env.Name || report.Commit != env.Settled.Commit:
		return refuse("That report is about %s, and %s has moved on to %s since. /plangate drift %[2]s checks it afresh.",
			Short(report.Commit), env.Name, Short(env.Settled.Commit))
	case report.ID != env.Drift.Report:
		return refuse("There is a newer report for %s. Use that one.", env.Name)
	case g.DriftCheckBlocker() != nil:
		return refuse("%s %s", g.DriftCheckBlocker().Summary, g.DriftCheckBlocker().Next)
	case len(report.Standing()) == 0:
		return refuse("That report has nothing to repair.")
	default:
		return nil
	}
}

// settled arranges the checks that follow a run: after_apply, and one at once if a report may now be untrue.
func (g Gate) settled(r *Run) {
	drift := &g.Env.Drift
	if drift.Condition != "" && drift.Condition != Clean {
		drift.Pending = true
	}
	if r.State == Applied && g.Rules.Drift.AfterApply > 0 {
		drift.ExtraAt = g.Now.Add(g.Rules.Drift.AfterApply)
	}
}
