package policy

import "slices"

// Past is what a command may look back at. Any of it may be empty.
type Past struct {
	Runs    []*Run  // the environment's newest under any of its names, newest first; a plan needs only the first
	Unsaved []int64 // the runs that have an errored.tfstate
	Named   *Run    // the one that a rollback names
	Report  *Report // the one whose Reconcile was pressed
}

func (p Past) last() *Run {
	if len(p.Runs) == 0 {
		return nil
	}
	return p.Runs[0]
}

// ask starts the run that someone asked for, in the place of any that is open.
func (g Gate) ask(q Request, p Person, past Past) (*Run, error) {
	last := past.last()
	open := last != nil && last.State.Open()
	switch {
	case g.Env.Noticed.Commit == "":
		return nil, refuse("I have not yet been able to read the branch of %s. /plangate status says why.", g.Env.Name)
	case g.Env.LockedByRun != 0 && q.Kind != AskUnlock:
		return nil, Refusal(g.Env.LockReason())
	case open && (last.State == Approved || last.State == Applying):
		return nil, refuse("Run %d is %s. Ask again when it has ended.", last.ID, last.State)
	}
	commit, err := g.prepare(&q, past)
	if err != nil {
		return nil, err
	}
	if open {
		q.Displaced = q.Special() && (!last.Request.Special() || last.Request.Displaced || last.Request.Remainder != 0)
		err = g.Supersede(last, p.Name+" asked for "+q.noun()+".")
	}
	return g.startRequest(q, commit, Asked, p.Name), err
}

// prepare refuses a request that cannot be met, or completes it and returns the commit to run at.
func (g Gate) prepare(q *Request, past Past) (commit string, err error) {
	if err := q.Check(); err != nil {
		return "", err
	}
	switch q.Kind {
	case AskRollback:
		return g.prepareRollback(q, past)
	case AskDestroy:
		return g.prepareDestroy(past)
	case AskUnlock:
		return g.prepareUnlock(q, past)
	case AskCatchUp:
		return g.prepareCatchUp(q, past.last())
	default:
		return g.Env.Noticed.Commit, nil
	}
}

func (q Request) noun() string {
	switch {
	case q.Kind == AskRollback:
		return "a rollback"
	case q.Kind == AskDestroy:
		return "a destroy"
	case q.Kind == AskUnlock:
		return "an unlock"
	case q.Partial():
		return "a partial run"
	default:
		return "a new plan"
	}
}

func (g Gate) startRequest(q Request, commit string, cause Cause, askedBy string) *Run {
	r := g.Start(cause, askedBy)
	r.Commit = commit
	if !q.Special() {
		q.By = nil
		q.Displaced = false
	} else if !slices.Contains(q.By, askedBy) {
		q.By = append(slices.Clip(q.By), askedBy)
	}
	r.Request = q
	return r
}

// repeat makes a fresh run of what r asked for. A plan moves on with the branch, and the others keep their commit.
func (g Gate) repeat(r *Run, cause Cause, askedBy string) *Run {
	q := r.Request
	q.Recovery = Recovery{From: q.Recovery.From} // the new run looks for itself
	if !q.FollowsBranch() {
		return g.startRequest(q, r.Commit, cause, askedBy)
	}
	if r.Commit != g.Env.Noticed.Commit { // the partial run was approved for another commit
		q.Remainder = 0
	}
	q.Replace = filter(q.Replace, r.Result.spared)
	return g.startRequest(q, g.Env.Noticed.Commit, cause, askedBy)
}

// spared reports whether the apply left the object that it was to replace as it was.
func (result Result) spared(address string) bool {
	return result.Terraform != Fully && !slices.Contains(result.Finished, address) && !slices.Contains(result.Destroyed, address)
}

// StartInPlaceOf is Start for a run that takes the place of a superseded one. A request that nobody has seen yet is
// kept, since the merge that overtook it is usually the one that it was meant for. A catch-up is not, as any
// full run does its work.
func (g Gate) StartInPlaceOf(superseded *Run, cause Cause) *Run {
	q := superseded.Request
	covered := !q.Special() || q.Remainder != 0 || q.Kind == AskCatchUp
	if covered || superseded.Traced || superseded.Repo != g.Env.Repo || superseded.Branch != g.Env.Branch {
		return g.Start(cause, "")
	}
	r := g.repeat(superseded, superseded.Cause, superseded.AskedBy)
	r.Request.Displaced = true
	return r
}
