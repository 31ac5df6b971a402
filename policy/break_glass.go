package policy

import "slices"

// forRun returns the gate as it stands for this run, which may need other approvals than its environment's settings say.
func (g Gate) forRun(r *Run) Gate {
	breaker, broken := g.glassBreaker(r)
	switch {
	case broken:
		g.glassBrokenBy = breaker.Name
		g.Rules.Approvers = append(slices.Clone(g.Rules.Approvers), breaker.Name)
		// Also where approvals is 0: breaking the glass applies nothing by itself.
		g.Rules.Approvals = 1
		g.Rules.HoldUnknownAuthors = false
	case r.Repair == AutoRepair:
		g.Rules.Approvals = 0
	}
	// A first run never applies without a click, and nor does a risky one, one that may have been applied already,
	// one that would put back what someone had begun to take away, or one that would finish what someone is trying out.
	wary := g.Env.Restored || g.Env.HalfUndone || g.Env.PartialRun != 0
	if r.Base == "" || r.Repair == ReferredRepair || wary || r.Risky() || r.needsClick() && r.Repair != AutoRepair {
		g.Rules.Approvals = max(g.Rules.Approvals, 1)
	}
	return g
}

func (g Gate) setsAside(rule rule) bool { return rule.glass == setAside && g.glassBrokenBy != "" }

// glassBreaker finds who broke the glass for this run, provided that they still may.
func (g Gate) glassBreaker(r *Run) (Person, bool) {
	for _, d := range r.ActiveDecisions() {
		if d.Action == BreakGlass && slices.Contains(g.Rules.BreakGlass, d.By) {
			return g.person(func(p Person) bool { return p.Name == d.By && p.Slack == d.Slack })
		}
	}
	return Person{}, false
}

func (g Gate) canBreakGlass(r *Run, p Person) error {
	if !slices.Contains(g.Rules.BreakGlass, p.Name) {
		return refuse("You are not in break_glass for %s. %s", r.Env, whoCan(g.listed(g.Rules.BreakGlass)))
	}
	return nil
}
