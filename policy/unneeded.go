package policy

import "slices"

// needsNothing decides whether a previewed run is unneeded.
func (r *Run) needsNothing(env *Environment) bool {
	if env.PartApplied || env.Probation.needsApply() || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level != Warning }) {
		return false
	}
	// Settling would let a failed guardrail go: the next run judges only what changed after this one.
	if r.Plan != nil && !r.Plan.Empty() || slices.ContainsFunc(r.Guardrails, func(g Guardrail) bool { return g.Outcome != GuardrailPassed }) {
		return false
	}
	p := r.Preview
	switch {
	case p == nil:
		return true
	case p.Absent:
		return false
	case r.Scope.AnsibleChanged:
		return len(p.Changed) == 0 && len(p.Blind) == 0
	default:
		return !slices.ContainsFunc(p.Changed, func(t Task) bool { return t.Concealed != ConcealedRoutine })
	}
}

// markNew puts the blind spots that the applied commit did not have first, where the standing ones cannot hide them.
func (p *Preview) markNew(known []string) {
	for i, task := range p.Blind {
		p.Blind[i].New = task.Fingerprint == "" || !slices.Contains(known, task.Fingerprint)
	}
	p.Blind = slices.Concat(
		filter(p.Blind, func(t Task) bool { return t.New }),
		filter(p.Blind, func(t Task) bool { return !t.New }))
}
