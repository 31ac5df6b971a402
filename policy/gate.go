package policy

import (
	"cmp"
	"time"
)

// Gate is all that the rules look at, at one moment, besides the run itself.
// Its methods move a run through its life, and keep Env in step.
type Gate struct {
	Rules    Rules
	Accounts Accounts
	// Attributions is changed by Decide, and has to be stored with Env.
	Attributions Attributions
	Env          *Environment
	Upstream     []*Environment // those in `after`, and those of its dependency blocks
	Writers      []*Environment // those whose states its terraform_remote_state blocks read
	Now          time.Time

	glassBrokenBy string // who broke the glass for the run being judged
}

// Start makes a run of the newest commit noticed, or of the one rolled back to. The caller has ended any open run.
func (g Gate) Start(cause Cause, askedBy string) *Run {
	g.Env.NextRunCause = ""
	return &Run{
		Env: g.Env.Name, State: Planning, Repo: g.Env.Repo, Branch: g.Env.Branch,
		Commit: g.Env.wanted(), Settings: g.Env.Noticed.Settings, Base: g.Env.Applied.Commit, First: g.Env.First,
		Cause: cause, AskedBy: askedBy, CreatedAt: g.Now, ExpiresAt: g.Now.Add(g.Rules.Expires),
	}
}

// replan makes a fresh run in the place of one that has ended. A request or a repair stays what it was.
func (g Gate) replan(r *Run, cause Cause, askedBy string) *Run {
	switch {
	case r.Request.Kind != "":
		return g.repeat(r, cause, askedBy)
	case r.Repair == "" || r.Commit != g.Env.Settled.Commit:
		return g.Start(cause, askedBy)
	case askedBy != "":
		return g.reconcile(AskedRepair, cause, askedBy)
	default:
		return g.reconcile(ReferredRepair, cause, "")
	}
}

// Trace records where the run's commits came from, and holds it if any needs accepting.
func (g Gate) Trace(r *Run, commits []Commit, scope Scope, warnings []Finding) error {
	r.Format = currentFormat
	r.Traced = true
	r.Range = commits
	r.Scope = scope
	if scope.Terraform {
		r.Inherited = g.Env.Inherited
	}
	r.Comeback = g.Env.comeback(r)
	r.Findings = warnings
	r.Delay = ""
	if len(g.commitHolds(r)) == 0 {
		return nil
	}
	return r.move(Held, g.Now)
}

// Preview records the result and the digest. The run then waits for approval, or is unneeded.
func (g Gate) Preview(r *Run, result PreviewResult, saved SavedHashes) error {
	if result.Preview != nil {
		result.Preview.markNew(g.Env.Playbook)
	}
	r.Plan = result.Plan
	r.Preview = result.Preview
	r.Lineage = result.State.lineage()
	r.Engine = result.Engine
	r.Guardrails = result.Guardrails
	r.Review = result.Review
	r.noteBackground(g.Env)
	result.Narrow = !r.Request.Settles()
	var findings []Finding
	for _, rule := range allRules {
		if rule.atPreview != nil {
			findings = append(findings, rule.atPreview(result, g.Env)...)
		}
	}
	r.Findings = append(findings, r.Findings...)
	r.Request.Recovery = result.Recovery
	g.doubtVerification(r)
	idle := r.needsNothing(g.Env)
	offered := idle && r.offeredAnyway()
	if offered && !r.Request.Special() { // it waits for no reason but the asking
		r.Request.By = []string{r.AskedBy}
	}
	r.Digest = r.DigestOf(saved, r.Settings)
	r.PlannedBeforeUpstream = len(g.waits(r)) > 0
	if idle {
		g.settleUnneeded(r)
		g.Env.trackHosts(r, g.Now)
	}
	if idle && !offered {
		return r.move(Unneeded, g.Now)
	}
	r.PreviewedAt = g.Now
	r.ExpiresAt = g.Now.Add(g.Rules.Expires)
	return r.move(Waiting, g.Now)
}

// End ends a run that was worked on, and returns the run that has to follow it, if any.
func (g Gate) End(r *Run, state State, result Result) (*Run, error) {
	started := r.State == Applying
	planning := r.State == Planning
	r.PlannedBeforeUpstream = planning && len(g.waits(r)) > 0
	if err := r.move(state, g.Now); err != nil {
		return nil, err
	}
	r.Result = result
	g.judgeLack(r, planning)
	g.Env.Playbook.learn(r)
	switch {
	case started && state != Stale && !r.Request.Settles():
		g.recordRequest(r)
	case state == Applied && g.Env.sharesHistory(r):
		g.Env.markApplied(r)
		g.settled(r)
	case started && (state == Failed || state == Interrupted):
		g.Env.markUnfinished(r)
	}
	if state == Applied {
		g.beginProbation(r)
		g.Env.trackHosts(r, g.Now)
	}
	if result.Lineage != "" {
		g.Env.Lineage = result.Lineage
		g.Env.StateLocation = cmp.Or(result.StateLocation, g.Env.StateLocation)
	}
	if result.Unknown {
		g.Env.LockedByRun = r.ID
	}
	if state == Applied && r.PlanAfterApply {
		g.Env.InheritCommits(r)
	}
	switch {
	case g.Env.NextRunCause != "":
		return g.Start(g.Env.NextRunCause, ""), nil
	case state == Applied && r.PlanAfterApply:
		return g.Start(AfterUpstream, ""), nil
	case state == Stale && r.Cause != AfterStale:
		return g.replan(r, AfterStale, r.AskedBy), nil
	default:
		return g.Successor(r), nil
	}
}

// Notes says in a few words whatever is unusual about the environment.
func (g Gate) Notes() []string {
	var notes []string
	if locked := g.Env.LockReason(); locked != "" {
		notes = append(notes, locked)
	} else if g.Env.PartApplied {
		notes = append(notes, "Part-applied: "+g.Env.whyPartApplied()+".")
	}
	notes = append(notes, g.Env.requestNotes()...)
	notes = append(notes, g.Env.fleetNotes()...)
	notes = append(notes, g.Env.Probation.notes()...)
	if freeze, frozen := g.Freeze(); frozen {
		notes = append(notes, freeze.String())
	}
	switch g.Env.Drift.Condition {
	case Drifted:
		notes = append(notes, "Drifted.")
	case CheckFailed:
		notes = append(notes, "Its drift check failed.")
	default:
	}
	if g.Env.Restored {
		notes = append(notes, "Restored from a backup, and not applied since.")
	}
	if g.Env.BranchError != nil {
		notes = append(notes, "Its branch cannot be read: "+g.Env.BranchError.Text)
	}
	return notes
}
