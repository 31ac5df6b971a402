package policy

import "slices"

// These are the ways in which one run needs other approvals than its environment's rules say.

// under returns the gate as it stands for this run.
func (g Gate) under(r *Run) Gate {
	switch breaker, broken := g.breaker(r); {
	case broken:
		g.exempt = breaker.Name
		g.Rules.Approvers = append(slices.Clone(g.Rules.Approvers), breaker.Name)
		// Also where approvals is 0: breaking the glass applies nothing by itself.
		g.Rules.Approvals, g.Rules.HoldUnknownAuthors = 1, false
	case r.Repair == AutoRepair:
		g.Rules.Approvals = 0
	}
	// A first run never applies without a click, and nor does one that may have been applied already.
	if r.Base == "" || r.Repair == ReferredRepair || g.Env.Restored {
		g.Rules.Approvals = max(g.Rules.Approvals, 1)
	}
	return g
}

// breaker finds who broke the glass for this run, provided that they still may.
func (g Gate) breaker(r *Run) (Person, bool) {
	for _, d := range r.Standing() {
		if d.Action == BreakGlass && slices.Contains(g.Rules.BreakGlass, d.By) {
			return g.person(func(p Person) bool { return p.Name == d.By && p.Slack == d.Slack })
		}
	}
	return Person{}, false
}

func (g Gate) mayBreakGlass(r *Run, p Person) error {
	if !slices.Contains(g.Rules.BreakGlass, p.Name) {
		return refuse("You are not in break_glass for %s. %s", r.Env, whoCan(g.listed(g.Rules.BreakGlass)))
	}
	return nil
}

// Release approves a waiting run that needs no further approval, once nothing holds or stops it.
// An automatic repair gets one chance, on its own fresh preview. After that it is for people to decide.
func (g Gate) Release(r *Run) error {
	if r.State != Waiting || g.overdue(r) {
		return nil
	}
	if r.Repair == AutoRepair && !g.safeToRepair(r) {
		r.Repair = ReferredRepair
	}
	var why string
	switch _, broken := g.breaker(r); {
	case broken: // it takes the breaker's own Approve
		return nil
	case r.Repair == AutoRepair:
		why = "drift.reconcile is auto"
	case g.under(r).Rules.Approvals == 0:
		why = "approvals is 0"
	case len(g.deciders(r, Approve)) > 0:
		why = "the approvals given are enough under the rules now in force"
	default:
		return nil
	}
	if g.Judge(r).shut() != "" {
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Released, At: g.Now, Reason: why})
	return r.move(Approved, g.Now)
}

func (g Gate) safeToRepair(r *Run) bool {
	sameInputs := slices.Equal(r.ServerFiles, g.Env.SettledServerFiles)
	return sameInputs && g.Judge(r).shut() == "" && g.Rules.Drift.unsafeToRepair(r.Plan, r.Preview) == ""
}
