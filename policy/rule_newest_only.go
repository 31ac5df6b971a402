package policy

import "slices"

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
	if len(g.Env.EarlierProbations) > 0 && !r.promotesNothing() {
		g.Env.ExpiredOnProbation = r.ID
	}
	r.PlannedBeforeUpstream = len(g.waits(r)) > 0 // then nobody could have approved it
	return true, r.move(Expired, g.Now)
}

func (g Gate) overdue(r *Run) bool {
	return (r.State == Held || r.State == Waiting || r.State == Approved) && !g.Now.Before(r.ExpiresAt)
}

// checkCurrent refuses a click on anything but the run as it stands now.
func (g Gate) checkCurrent(r *Run, c Click) error {
	allowed := slices.Contains(g.Actions(r), c.Action) || c.Action.ForLater() && r.State == Waiting
	switch {
	case !allowed && g.Env.LastRun != r.ID:
		return refuse("Run %d is %s, and this card is no longer live. Run %d is the newest for %s.", r.ID, r.State, g.Env.LastRun, r.Env)
	case !allowed && c.Action == BreakGlass && r.State == Waiting:
		return refuse("The glass is broken already, or nobody is in break_glass. Approve is what applies run %d.", r.ID)
	case !allowed && r.State == Held:
		return refuse("Run %d is held, and nothing has been planned. It needs Accept first.", r.ID)
	case !allowed:
		return refuse("Run %d is already %s, so that did nothing.", r.ID, r.State)
	case c.Seen != r.Seen():
		return refuse("That button is from another version of run %d. Read the card as it is now, and use its buttons.", r.ID)
	case g.overdue(r) && c.Action != PlanAgain && c.Action != Discard:
		return refuse("Run %d has expired. Plan again makes a fresh one.", r.ID)
	}
	if _, cancelled := r.Last(Cancel); cancelled && c.Action == Cancel {
		return refuse("Run %d is already being stopped.", r.ID)
	}
	return nil
}
