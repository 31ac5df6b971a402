package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// These two buttons are recorded as an Approve that names its time.
const (
	ApproveLater       Action = "approve_later"
	ApproveAfterFreeze Action = "approve_after_freeze"
)

// ForLater reports whether the action is one of those two.
func (a Action) ForLater() bool { return a == ApproveLater || a == ApproveAfterFreeze }

// Lateness is how long after its chosen time a run may still start. Past that, nobody expects it any more.
const Lateness = time.Hour

// never stands for the end of a freeze that has none yet.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Appointment is when a run that was approved for later is to apply.
type Appointment struct {
	At          time.Time `json:"at,omitzero"` // zero while a freeze has no known end
	AfterFreeze bool      `json:"after_freeze,omitempty"`
	Complete    bool      `json:"complete"` // it needs no further approval
}

func (a Appointment) String() string {
	if a.AfterFreeze {
		return "when the freeze ends"
	}
	return "on " + clock(a.At)
}

func clock(t time.Time) string { return t.UTC().Format("Mon 2 Jan 15:04 UTC") }

// ForLater reports an approval that names its time.
func (d Decision) ForLater() bool {
	return d.Action == Approve && (d.AfterFreeze || !d.ApplyAt.IsZero())
}

// Scheduled reports a run that has all its approvals, and waits only for its time.
func (v Verdict) Scheduled() bool { return v.Appointment != nil && v.Appointment.Complete }

// judgeAppointment finds the first moment at which enough approvals have come due. Each counts from its own time,
// and a person's newest replaces their earlier ones.
func (g Gate) judgeAppointment(r *Run, v *Verdict) []Finding {
	if r.State != Waiting || !slices.ContainsFunc(v.Counted, Decision.ForLater) {
		return nil
	}
	approvals := newestApprovals(v.Counted)
	slices.SortStableFunc(approvals, func(a, b Decision) int { return g.countsFrom(a).Compare(g.countsFrom(b)) })
	enough := 1
	for enough < len(approvals) && !g.suffice(r, approvals[:enough]) {
		enough++
	}
	last := approvals[enough-1]
	complete := g.suffice(r, approvals[:enough])
	if !complete { // so that a time which has passed lapses, whoever has approved since
		timed := filter(approvals, Decision.ForLater)
		if len(timed) > 0 {
			last = timed[len(timed)-1]
		}
	}
	if !last.ForLater() {
		return nil
	}
	v.Appointment = &Appointment{AfterFreeze: last.AfterFreeze, Complete: complete}
	if at := g.countsFrom(last); !at.Equal(never) {
		v.Appointment.At = at
	}
	return nil
}

// newestApprovals returns each person's last.
func newestApprovals(decisions []Decision) (approvals []Decision) {
	for _, d := range decisions {
		if d.Action == Approve {
			approvals = append(filter(approvals, func(old Decision) bool { return old.By != d.By }), d)
		}
	}
	return approvals
}

// approvedForLater reports a waiting run with an approval that names its time.
func (r *Run) approvedForLater() bool {
	return r.State == Waiting && slices.ContainsFunc(newestApprovals(r.ActiveDecisions()), Decision.ForLater)
}

func (g Gate) suffice(r *Run, approvals []Decision) bool {
	only := *r
	only.Decisions = approvals
	var v Verdict
	g.judgeSecondPerson(&only, &v)
	return v.Missing == 0
}

func (g Gate) countsFrom(d Decision) time.Time {
	at := cmp.Or(d.ApplyAt, d.At)
	if !d.AfterFreeze {
		return at
	}
	return g.thaw(slices.MaxFunc([]time.Time{at, g.Env.UnfrozenAt}, time.Time.Compare))
}

// thaw returns the first moment, from t on, at which no freeze is in force.
func (g Gate) thaw(t time.Time) time.Time {
	const mostWindows = 1000 // they may follow each other for ever
	for range mostWindows {
		g.Now = t
		freeze, frozen := g.Freeze()
		switch {
		case !frozen:
			return t
		case freeze.Until.IsZero():
			return never
		}
		t = freeze.Until
	}
	return never
}

// permitLater leaves a time that has yet to be picked to Decide.
func (g Gate) permitLater(r *Run, p Person, c Click) error {
	err := cmp.Or(g.canApprove(r, p), g.CanApproveLater(r, g.Judge(r), c.Action))
	if err == nil && c.Action == ApproveAfterFreeze {
		return g.CheckTime(r, c)
	}
	return err
}

// CanApproveLater returns why nobody can approve the run with that button, or nil.
func (g Gate) CanApproveLater(r *Run, v Verdict, action Action) error {
	_, broken := g.glassBreaker(r)
	switch {
	case broken:
		return refuse("The glass is broken for run %d, so it is approved for now or not at all.", r.ID)
	case g.forRun(r).Rules.Approvals == 0:
		return refuse("Run %d needs no approval, and applies as soon as nothing holds it.", r.ID)
	case action == ApproveAfterFreeze && !g.frozen():
		return refuse("%s is not frozen. Approve applies the run now.", r.Env)
	}
	v.Findings = filter(v.Findings, func(f Finding) bool { return f.Topic != TopicFreeze && f.Topic != TopicSoak })
	if obstacle, obstructed := v.Blocker(); obstructed {
		return refuse("Not approved. %s", obstacle.Text)
	}
	return nil
}

// CheckTime refuses an approval for a time at which, as is known already, the run could not apply.
func (g Gate) CheckTime(r *Run, c Click) error {
	at := c.ApplyAt
	afterFreeze := c.Action == ApproveAfterFreeze
	if afterFreeze {
		at = g.thaw(g.Now)
	}
	switch {
	case afterFreeze && at.Equal(never):
		return nil
	case !at.After(g.Now):
		return refuse("Choose a time that is still to come. Approve applies the run now.")
	case !at.Before(r.ExpiresAt):
		return refuse("Run %d expires on %s, so it could not apply on %s. A longer `expires` in the configuration allows for that.",
			r.ID, clock(r.ExpiresAt), clock(at))
	}
	then := *g.Env
	then.Freeze = nil // it may be lifted in time
	g.Env = &then
	g.Now = at
	if obstacle, obstructed := g.Judge(r).Blocker(); obstructed {
		return refuse("It could not apply on %s. %s", clock(at), obstacle.Text)
	}
	return nil
}

// appoint turns the decision into an approval for the time that the click names.
func (g Gate) appoint(r *Run, c Click, d *Decision) error {
	if err := g.CheckTime(r, c); err != nil {
		return err
	}
	d.Action = Approve
	d.AfterFreeze = c.Action == ApproveAfterFreeze
	if !d.AfterFreeze {
		d.ApplyAt = c.ApplyAt
	} else if end := g.thaw(g.Now); !end.Equal(never) {
		d.ApplyAt = end
	}
	d.Reason = fmt.Sprint("to apply ", Appointment{At: d.ApplyAt, AfterFreeze: d.AfterFreeze})
	return nil
}

// appointment spares a run that nobody has approved for later the cost of a verdict.
func (g Gate) appointment(r *Run) *Appointment {
	if r == nil || !r.approvedForLater() {
		return nil
	}
	return g.Judge(r).Appointment
}

// due is when the run goes ahead or, if it lacks approvals, when it is too late for them.
func (a *Appointment) due() time.Time {
	switch {
	case a == nil:
		return time.Time{}
	case a.Complete || a.At.IsZero():
		return a.At
	default:
		return a.At.Add(Lateness)
	}
}

// keepAppointment gives a run one chance, at its time. If the gate is shut then, its approvals lapse:
// kept, they would apply it at some moment that nobody chose.
func (g Gate) keepAppointment(r *Run, a *Appointment) error {
	if !g.passed(a.due()) {
		return nil
	}
	why := cmp.Or(g.Judge(r).closedReason(), g.tooLateFor(a.At))
	if breaker, broken := g.glassBreaker(r); broken {
		why = breaker.Name + " has broken the glass since it was approved for later."
	}
	if why != "" {
		r.Decisions = append(r.Decisions, Decision{Action: Reopen, At: g.Now, Reason: why})
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Released, At: g.Now, ApplyAt: a.At, Reason: "its time has come"})
	return r.move(Approved, g.Now)
}

// ReleasedFor returns the chosen time for which the run was let go, or the zero time if it was approved for now.
func (r *Run) ReleasedFor() time.Time {
	if d, _ := r.Last(Released, Approve, Reopen); d.Action == Released {
		return d.ApplyAt
	}
	return time.Time{}
}

func (g Gate) tooLateFor(at time.Time) string {
	if at.IsZero() || !g.passed(at.Add(Lateness)) {
		return ""
	}
	return fmt.Sprintf("It was to start on %s, which is over an hour ago.", clock(at))
}

func (g Gate) passed(t time.Time) bool { return !t.IsZero() && !g.Now.Before(t) }

// Lapsed returns the approvals for later that have come to nothing. Their givers have stopped watching the card.
func (r *Run) Lapsed() []Decision {
	var lapsed []Decision
	var standing []Decision
	for _, d := range r.Decisions {
		switch d.Action {
		case Approve:
			standing = newestApprovals(append(standing, d))
		case Reopen:
			if timed := filter(standing, Decision.ForLater); len(timed) > 0 {
				lapsed = timed
			}
			standing = nil
		default:
		}
	}
	switch {
	case !r.StartedAt.IsZero():
		return nil
	case len(standing) == 0:
		return lapsed
	case r.State.Open():
		return nil
	default:
		return filter(standing, Decision.ForLater)
	}
}
