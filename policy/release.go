package policy

import "slices"

// Release approves a waiting run that needs no further approval, once nothing holds or stops it.
// An automatic repair gets one chance, on its own fresh preview. After that it is for people to decide.
func (g Gate) Release(r *Run) error {
	if r.State != Waiting || g.overdue(r) {
		return nil
	}
	if r.Repair == AutoRepair && !g.safeToRepair(r) {
		r.Repair = ReferredRepair
	}
	if a := g.appointment(r); a != nil {
		return g.keepAppointment(r, a)
	}
	var why string
	_, broken := g.glassBreaker(r)
	switch {
	case broken: // it takes the breaker's own Approve
		return nil
	case r.Wave() != 0: // it goes when its turn comes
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
