package policy

// stillToLift returns the approvers who could lift a hold for a commit that nobody has lifted it for.
func (g Gate) stillToLift(r *Run, action Action) []Person {
	lifters := g.deciders(r, action)
	lacking := filter(r.commitsToApprove(), func(c Commit) bool { return g.covering(lifters, c) == 0 })
	return filter(g.listed(g.Rules.Approvers), func(p Person) bool { return g.coversAny(p, lacking) })
}

// awaitLifts says who can lift a hold, where those are not simply the people whose approval is needed.
func (g Gate) awaitLifts(r *Run, v *Verdict) {
	for _, hold := range []struct {
		action Action
		stands bool
	}{{AllowDestroy, len(v.Blocked) > 0}, {Waive, len(v.Waivable()) > 0}} {
		if r.State != Waiting || !hold.stands {
			continue
		}
		needed := g.forAction(hold.action).stillToLift(r, hold.action)
		if len(needed) > 0 && len(g.deciders(r, hold.action)) > 0 { // so far, only authors have
			v.PartlyLifted = hold.action
			v.NeededFrom = needed
			v.AuthorsAmongNeeded = false
			return
		}
		if hold.action == AllowDestroy && g.Rules.hasDestroyers() {
			v.Destroyers = needed
			return
		}
	}
}
