package policy

// awaitLifts calls those who can finish lifting a hold, if it has been lifted only by people who wrote part of the run.
func (g Gate) awaitLifts(r *Run, v *Verdict) {
	for _, hold := range []struct {
		action Action
		stands bool
	}{{AllowDestroy, len(v.Blocked) > 0}, {Waive, len(v.Waivable()) > 0}} {
		lifters := g.deciders(r, hold.action)
		lacking := filter(r.commitsToApprove(), func(c Commit) bool { return g.covering(lifters, c) == 0 })
		if r.State == Waiting && hold.stands && len(lifters) > 0 && len(lacking) > 0 {
			v.PartlyLifted = hold.action
			v.NeededFrom = filter(g.listed(g.Rules.Approvers), func(p Person) bool { return g.coversAny(p, lacking) })
			v.AuthorsAmongNeeded = false
			return
		}
	}
}
