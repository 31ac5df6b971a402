package policy

// judgeDestroyers stops a run whose destroy nobody could allow.
func (g Gate) judgeDestroyers(r *Run, v *Verdict) []Finding {
	if len(v.Blocked) == 0 || !g.Rules.hasDestroyers() {
		return nil
	}
	for _, c := range r.commitsToApprove() {
		if g.covering(g.listed(g.Rules.Destroyers), c) == 0 {
			return []Finding{Stop.finding(topicApprovers,
				"Nobody can allow the destroy: destroy.approvers has nobody who had no hand in %s. Add someone to it.", Short(c.SHA))}
		}
	}
	return nil
}

// hasDestroyers reports whether Allow destroy is for other people than Approve is.
func (r Rules) hasDestroyers() bool { return len(r.Destroyers)+len(r.Teams.Destroyers) > 0 }

// forAction returns the gate with those who may take the action as its approvers.
func (g Gate) forAction(action Action) Gate {
	if action == AllowDestroy && g.Rules.hasDestroyers() {
		g.Rules.Approvers = g.Rules.Destroyers
	}
	return g
}

// canAllowDestroy is canApprove for those of destroy.approvers.
func (g Gate) canAllowDestroy(r *Run, p Person) error {
	destroyers := g.forAction(AllowDestroy)
	if g.Rules.hasDestroyers() && !includes(g.listed(g.Rules.Destroyers), p) {
		return refuse("In %s, a destroy is for those in destroy.approvers to allow. %s", r.Env, whoCan(destroyers.stillToLift(r, AllowDestroy)))
	}
	return destroyers.canApprove(r, p)
}
