package policy

import "slices"

// needsNothing decides whether a previewed run is unneeded.
func (r *Run) needsNothing(env *Environment) bool {
	switch r.Request.Kind {
	case AskUnlock:
		return r.Request.Recovery.Empty()
	case AskRollback, AskDestroy: // they change what the environment is, even if no tool has work
		return false
	default:
	}
	unfinished := r.Request.Settles() && (env.PartApplied && !r.completes(env) || env.probationNeeds(r))
	if unfinished || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level != Warning }) {
		return false
	}
	// Settling would let a failed guardrail go: the next run judges only what changed after this one.
	didNotPass := func(g Guardrail) bool { return g.Outcome != GuardrailPassed }
	if r.Plan != nil && !r.Plan.Empty() || slices.ContainsFunc(r.Guardrails, didNotPass) {
		return false
	}
	p := r.Preview
	switch {
	case p == nil:
		return true
	case p.Absent, env.mayCatchUp(p):
		return false
	case r.Scope.AnsibleChanged, r.completes(env):
		return len(p.Changed) == 0 && len(p.Blind) == 0
	default:
		return !slices.ContainsFunc(p.Changed, func(t Task) bool { return t.Concealed != ConcealedRoutine })
	}
}

// offeredAnyway reports whether a run that needs nothing can be applied all the same. A playbook can do what
// check mode does not predict, and that may be why someone asked.
func (r *Run) offeredAnyway() bool {
	return r.Request.Kind == AskPlan && r.Request.Remainder == 0 && r.Preview != nil
}

// settleUnneeded records that the run's commit needs nothing.
func (g Gate) settleUnneeded(r *Run) {
	switch env := g.Env; {
	case !r.Request.Settles():
		return
	case env.Applied.Commit == "" && r.Commit == env.First, r.completes(env):
		env.markApplied(r)
	default:
		env.settle(r)
	}
	g.settled(r)
}
