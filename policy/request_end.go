package policy

// recordRequest notes what a run that settles nothing has left. It has ended, and its apply had begun.
func (g Gate) recordRequest(r *Run) {
	switch env := g.Env; {
	case r.Request.Kind == AskUnlock:
	case r.Request.Kind == AskCatchUp: // if it failed, its hosts are still behind, and the others are as they were
	case r.State != Applied:
		env.markUnfinished(r)
	case r.Request.Kind == AskDestroy:
		env.markDestroyed(r)
	default:
		env.markPartial(r)
	}
}

// Successor returns the run that follows a request which has just ended, or nil.
func (g Gate) Successor(r *Run) *Run {
	q := r.Request
	env := g.Env
	applied := r.State == Applied
	displacedInVain := q.Displaced && !r.State.Open() && !r.acted()
	// A rollback holds back only the commits that had been noticed when it was asked for.
	clearedTheWay := applied && (q.Kind == AskUnlock && env.DestroyedBy == 0 || q.Kind == AskRollback)
	unsettled := env.PartApplied || env.Settled != Version{Commit: env.wanted(), Settings: env.Noticed.Settings}
	switch {
	case applied && q.hasRemainder():
		return g.startRequest(Request{Kind: AskPlan, By: q.By, Remainder: r.ID}, env.Noticed.Commit, AfterPartial, r.AskedBy)
	case displacedInVain, clearedTheWay && unsettled:
		return g.Start(AfterRequest, r.AskedBy) // with no commits, it would otherwise have no author
	default:
		return nil
	}
}

// requestNotes says what requests have left unusual about the environment.
func (e *Environment) requestNotes() []string {
	var notes []string
	if e.RolledBack != nil {
		notes = append(notes, e.RolledBack.String())
	}
	if e.DestroyedBy != 0 {
		notes = append(notes, e.destroyedNote())
	}
	return notes
}
