package policy

import (
	"cmp"
	"fmt"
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
	Upstream     []*Environment // those in `after`
	Now          time.Time

	glassBrokenBy string // who broke the glass for the run being judged
}

// Start makes a run of the newest commit noticed. The caller has ended any open run.
func (g Gate) Start(cause Cause, askedBy string) *Run {
	g.Env.NextRunCause = ""
	return &Run{
		Env: g.Env.Name, State: Planning, Repo: g.Env.Repo, Branch: g.Env.Branch,
		Commit: g.Env.Noticed.Commit, Settings: g.Env.Noticed.Settings, Base: g.Env.Applied.Commit,
		Cause: cause, AskedBy: askedBy, CreatedAt: g.Now, ExpiresAt: g.Now.Add(g.Rules.Expires),
	}
}

// replan makes a fresh run in the place of one that has ended. A repair stays a repair, at the settled commit.
func (g Gate) replan(r *Run, cause Cause, askedBy string) *Run {
	switch {
	case r.Repair == "" || r.Commit != g.Env.Settled.Commit:
		return g.Start(cause, askedBy)
	case askedBy != "":
		return g.reconcile(AskedRepair, cause, askedBy)
	default:
		return g.reconcile(ReferredRepair, cause, "")
	}
}

// Trace records where the run's commits came from, and holds it if any needs accepting (G4).
func (g Gate) Trace(r *Run, commits []Commit, scope Scope, warnings []Finding) error {
	r.Format = currentFormat
	r.Traced, r.Range, r.Scope, r.Findings, r.Delay = true, commits, scope, warnings, ""
	if len(g.held(r)) == 0 {
		return nil
	}
	return r.move(Held, g.Now)
}

// Preview records the evidence and the digest. The run then waits for approval, or is unneeded.
func (g Gate) Preview(r *Run, ev PreviewResult, saved SavedHashes) error {
	if ev.Preview != nil {
		ev.Preview.markNew(g.Env.Playbook.KnownBlind)
	}
	r.Plan = ev.Plan
	r.Preview = ev.Preview
	r.Lineage = ev.State.lineage()
	r.Guardrails = ev.Guardrails
	r.Review = ev.Review
	r.Findings = append(ev.findings(g.Env), r.Findings...)
	r.Digest, r.PlannedBeforeUpstream = r.DigestOf(saved, r.Settings), len(g.waits(r)) > 0
	if !r.needsNothing(g.Env) {
		r.PreviewedAt, r.ExpiresAt = g.Now, g.Now.Add(g.Rules.Expires)
		return r.move(Waiting, g.Now)
	}
	if g.Env.Applied.Commit == "" && r.Commit == g.Env.First {
		g.Env.markApplied(r)
	} else {
		g.Env.settle(r)
	}
	g.settled(r)
	return r.move(Unneeded, g.Now)
}

// Claim checks every rule once more and, if they hold, makes the run Applying. Otherwise the run expires, or goes
// back to waiting without its approvals. doubts says, by Slack id, who can no longer be vouched for, and why.
func (g Gate) Claim(r *Run, doubts map[string]string) (claimed bool, err error) {
	if r.State != Approved {
		return false, nil
	}
	if expired, err := g.Expire(r); expired || err != nil {
		return false, err
	}
	if err := g.Reconsider(r, doubts); err != nil || r.State != Approved {
		return false, err
	}
	r.StartedAt = g.Now
	return true, r.move(Applying, g.Now)
}

// Reconsider sends an approved run back to waiting if a rule no longer holds, or a decider is in doubt.
func (g Gate) Reconsider(r *Run, doubts map[string]string) error {
	why := g.Judge(r).closedReason()
	var doubted []string
	for _, d := range r.ActiveDecisions() {
		if doubt := doubts[d.Slack]; doubt != "" {
			why, doubted = fmt.Sprintf("%s no longer counts: %s", d.By, doubt), append(doubted, d.By)
		}
	}
	if why == "" {
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Reopen, At: g.Now, Reason: why, Covers: doubted})
	return r.move(Waiting, g.Now)
}

// End ends a run that was worked on, and returns the run that has to follow it, if any.
func (g Gate) End(r *Run, state State, result Result) (*Run, error) {
	started := r.State == Applying
	r.PlannedBeforeUpstream = r.State == Planning && len(g.waits(r)) > 0
	if err := r.move(state, g.Now); err != nil {
		return nil, err
	}
	r.Result = result
	g.Env.Playbook.learn(r)
	switch {
	case state == Applied && r.Repo == g.Env.Repo && r.Branch == g.Env.Branch:
		g.Env.markApplied(r)
		g.settled(r)
	case started && (state == Failed || state == Interrupted):
		g.Env.PartApplied = true
	}
	if result.Lineage != "" {
		g.Env.Lineage = result.Lineage
		g.Env.StateLocation = cmp.Or(result.StateLocation, g.Env.StateLocation)
	}
	if result.Unknown {
		g.Env.LockedByRun = r.ID
	}
	switch {
	case g.Env.NextRunCause != "":
		return g.Start(g.Env.NextRunCause, ""), nil
	case state == Stale && r.Cause != AfterStale:
		return g.replan(r, AfterStale, r.AskedBy), nil
	default:
		return nil, nil
	}
}

// Supersede ends an open run in favour of a newer one.
func (g Gate) Supersede(r *Run, note string) error {
	r.Result.Note = note
	return r.move(Superseded, g.Now)
}

// Expire ends a run that has waited too long for people.
func (g Gate) Expire(r *Run) (expired bool, err error) {
	if !g.overdue(r) {
		return false, nil
	}
	if g.frozen() || g.frozenAt(r.ExpiresAt) { // the bot may have been down since
		g.Env.ExpiredFrozen = r.ID
	}
	return true, r.move(Expired, g.Now)
}

func (g Gate) overdue(r *Run) bool {
	return (r.State == Held || r.State == Waiting || r.State == Approved) && !g.Now.Before(r.ExpiresAt)
}

// Notes says in a few words whatever is unusual about the environment.
func (g Gate) Notes() []string {
	var notes []string
	if shut := g.Env.LockReason(); shut != "" {
		notes = append(notes, shut)
	} else if g.Env.PartApplied {
		notes = append(notes, "Part-applied: its last apply did not finish.")
	}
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
