package policy

import (
	"fmt"
	"slices"
)

// AtOnce is how many runs of a merge may be applying, or being verified, before Approve all lets no other start.
const AtOnce = 3

// whyApart says why a held or waiting run has to be decided on its own card. It is empty if it need not be.
func (g Gate) whyApart(r *Run, v Verdict) string {
	_, lifted := r.Last(Waive, BreakGlass)
	obstacle := g.obstacleToTurn(v)
	switch {
	case r.State == Held:
		return "It is held until Accept."
	case r.destroys() > 0:
		return "It destroys " + count(r.destroys(), "resource") + "."
	case r.Risky() || r.Preview.risky():
		return "It has a risk."
	case r.Request.Kind != "" || r.Repair != "" || r.needsClick():
		return "It does more than the merge asks for."
	case obstacle != "":
		return obstacle
	case lifted:
		return "A hold on it was lifted."
	case v.Appointment != nil:
		return "It is approved for later."
	case r.Preview != nil && !r.Preview.whole():
		return "Its playbook could not be previewed."
	case len(r.Acted.All()) > 0:
		return "Its preview has already changed something."
	case r.Review != nil && len(r.Review.Differences) > 0:
		return "It differs from what reviewers saw."
	default:
		return ""
	}
}

// destroys counts what the plan destroys, whoever or whatever allows that.
func (r *Run) destroys() int {
	if r.Plan == nil {
		return 0
	}
	return len(filter(r.Plan.Changes, Change.Destructive))
}

func (p *Preview) risky() bool {
	return p != nil && slices.ContainsFunc(slices.Concat(p.Changed, p.Blind), func(t Task) bool { return t.Risk != "" })
}

// obstacleToTurn is the gravest hold or stop, other than waiting for an earlier environment to apply and be verified.
func (g Gate) obstacleToTurn(v Verdict) string {
	unproven := slices.ContainsFunc(g.earlierProbations(), func(p Probation) bool { return p.Stage != Verifying && p.Stage != Soaking })
	for _, f := range v.Findings {
		if f.Level != Warning && f.Topic != TopicAfter && (f.Topic != TopicVerification || unproven) {
			return f.Text
		}
	}
	return ""
}

// Awaited returns the newest run of each environment in `after` that has yet to apply.
func (v Verdict) Awaited() (runs []int64) {
	for _, f := range v.Findings {
		if f.Topic == TopicAfter && f.Level == Stop {
			runs = append(runs, f.Run)
		}
	}
	return runs
}

// permitWithAll is checkEffective for Approve all, whose approval alone is kept until the run's turn.
func (g Gate) permitWithAll(r *Run, p Person) error {
	v := g.Judge(r)
	switch why := g.whyApart(r, v); {
	case r.Merge == 0:
		return refuse("Run %d is on no merge's card.", r.ID)
	case why != "":
		return Refusal(why)
	case includes(g.deciders(r, Approve), p):
		return refuse("You have approved already, and one person counts once.")
	default:
		return nil
	}
}

// Wave is the earliest wave in which Approve all gave the run an approval that stands, or 0.
func (r *Run) Wave() int {
	for _, d := range r.ActiveDecisions() {
		if d.Wave != 0 {
			return d.Wave
		}
	}
	return 0
}

// Queued reports a run that has all its approvals, and waits only for Approve all to come to it.
func (v Verdict) Queued(r *Run) bool {
	return r.State == Waiting && r.Wave() != 0 && v.Missing == 0 && v.Appointment == nil
}

// onItsWay reports a run that Approve all is going to start, or that is past approval.
func (r *Run) onItsWay() bool {
	return r.State == Approved || r.State == Applying || r.State == Waiting && r.Wave() != 0 && !r.approvedForLater()
}

// WhyNoTurn says why an approval of that wave could not be kept until the run's turn, or is empty.
// Kept, it would apply the run at some moment that nobody chose. runs has those that the verdict awaits.
func (g Gate) WhyNoTurn(r *Run, v Verdict, m *Merge, wave int, runs map[int64]*Run) string {
	if wave < m.Wave() {
		return fmt.Sprintf("Approve all stopped, because run %d failed.", m.Failures[wave-1])
	}
	if breaker, broken := g.glassBreaker(r); broken { // it takes the breaker's own Approve
		return breaker.Name + " has broken the glass since Approve all."
	}
	for _, id := range v.Awaited() {
		switch first := runs[id]; {
		case first != nil && first.approvedForLater():
			return "It waits for " + first.Env + ", which is approved for later."
		case first == nil || first.Merge != r.Merge || !first.onItsWay():
			return "It waits for an environment that is not approved."
		}
	}
	return g.obstacleToTurn(v)
}

// LoseTurn takes back the approvals of a run that Approve all has yet to start.
func (g Gate) LoseTurn(r *Run, why string) error {
	r.Decisions = append(r.Decisions, Decision{Action: Reopen, At: g.Now, Reason: why})
	if r.State == Approved {
		return r.move(Waiting, g.Now)
	}
	return nil
}

// TakeTurn lets a queued run go, if nothing stands in its way. As for any chosen time, it has to start within Lateness.
func (g Gate) TakeTurn(r *Run) error {
	if v := g.Judge(r); !v.Queued(r) || v.closedReason() != "" || g.overdue(r) {
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Released, At: g.Now, ApplyAt: g.Now, Wave: r.Wave(), Reason: "its turn has come"})
	return r.move(Approved, g.Now)
}

// Outlasts reports whether a run that Approve all has approved keeps its plan, now that an environment in `after`
// has applied. A new plan would need a new approval. The caller has seen that it reads no output which that changed.
// If the apply could have reached it in some other way, such as a data source, it is planned again after its own.
func (g Gate) Outlasts(r, applied *Run) bool {
	if r.State != Waiting || r.Wave() == 0 || applied.Merge != r.Merge || applied.destroys() > 0 {
		return false
	}
	newOutputs := applied.Plan != nil && len(applied.Plan.Outputs) > 0
	r.PlanAfterApply = r.PlanAfterApply || r.Plan != nil && (r.Plan.UsesProviders || newOutputs)
	return true
}

// AwaitsTurn reports a run that Approve all has approved, and that has yet to start. Whoever has since approved it on
// its own card has taken it out of the line.
func (r *Run) AwaitsTurn() bool {
	last, _ := r.Last(Approve, Released)
	return r.Wave() != 0 && (r.State == Waiting || r.State == Approved && last.Wave != 0)
}
