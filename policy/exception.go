package policy

import "slices"

// These are the ways in which one run needs other approvals than its environment's rules say.

// forRun returns the gate as it stands for this run.
func (g Gate) forRun(r *Run) Gate {
	switch breaker, broken := g.glassBreaker(r); {
	case broken:
		g.glassBrokenBy = breaker.Name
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
	switch _, broken := g.glassBreaker(r); {
	case broken: // it takes the breaker's own Approve
		return nil
	case r.Repair == AutoRepair:
		why = "drift.reconcile is auto"
	case g.forRun(r).Rules.Approvals == 0:
		why = "approvals is 0"
	case len(g.deciders(r, Approve)) > 0:
		why = "the approvals given are enough under the rules now in force"
	default:
		return nil
	}
	if g.Judge(r).closedReason() != "" {
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Released, At: g.Now, Reason: why})
	return r.move(Approved, g.Now)
}

func (g Gate) safeToRepair(r *Run) bool {
	sameInputs := slices.Equal(r.ServerFiles, g.Env.SettledServerFiles)
	return sameInputs && g.Judge(r).closedReason() == "" && g.Rules.Drift.unsafeToRepair(r.Plan, r.Preview) == ""
}
