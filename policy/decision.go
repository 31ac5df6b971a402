package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Action is what someone does to a run. The values are in buttons already posted, and never change.
type Action string

// The buttons.
const (
	Approve      Action = "approve"
	AllowDestroy Action = "allow_destroy"
	Discard      Action = "discard"
	Accept       Action = "accept"
	Waive        Action = "waive"
	PlanAgain    Action = "plan_again"
	Cancel       Action = "cancel"
	BreakGlass   Action = "break_glass"
	Identify     Action = "identify"
)

// The gate's own decisions.
const (
	Reopen   Action = "reopen"  // sends an approved run back to waiting
	Released Action = "release" // lets a run go that needs no further approval
)

// NeedsReason reports whether the action is refused without one.
func (a Action) NeedsReason() bool {
	return a == AllowDestroy || a == Accept || a == Waive || a == BreakGlass
}

// Click is someone's request to act on one run, as they saw it.
type Click struct {
	Action Action `json:"action"`
	Run    int64  `json:"run"`
	Seen   string `json:"seen"`
	Slack  string `json:"slack"`
	Reason string `json:"reason,omitempty"`
	Typed  string `json:"typed,omitempty"` // the environment's name, to confirm Allow destroy

	Answers []Answer  `json:"answers,omitempty"` // for Identify
	ApplyAt time.Time `json:"apply_at,omitzero"` // for ApproveLater
	Wave    int       `json:"wave,omitempty"`    // for an Approve that is part of Approve all
}

// Decision is a click that the gate accepted.
type Decision struct {
	Action Action    `json:"action"`
	By     string    `json:"by,omitempty"`
	Slack  string    `json:"slack,omitempty"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	Covers []string  `json:"covers,omitempty"` // the commits, addresses or topics that it lifted

	// An approval for later counts from ApplyAt and, with AfterFreeze, from when no freeze is in force.
	ApplyAt     time.Time `json:"apply_at,omitzero"`
	AfterFreeze bool      `json:"after_freeze,omitempty"`

	Wave int `json:"wave,omitempty"` // of its merge, if it is the work of Approve all
}

// Refusal is the gate's no, in words for the person who asked: why not, and what would open it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Confirms reports whether typed is the environment's name, allowing for what a phone's keyboard adds.
func Confirms(typed, env string) bool { return strings.EqualFold(strings.TrimSpace(typed), env) }

// Decide carries out a click or refuses it, and returns the new run that it asks for, if any.
func (g Gate) Decide(r *Run, c Click) (*Run, error) {
	p, err := g.Permit(r, c)
	if err != nil {
		return nil, err
	}
	d := Decision{Action: c.Action, By: p.Name, Slack: p.Slack, At: g.Now, Reason: strings.TrimSpace(c.Reason), Wave: c.Wave}
	if c.Wave != 0 {
		d.Reason = "with Approve all"
	}
	if c.Action.NeedsReason() && d.Reason == "" {
		return nil, refuse("That needs a reason, for the record.")
	}
	if c.Action == AllowDestroy && !Confirms(c.Typed, r.Env) {
		return nil, refuse("Type %s to confirm.", r.Env)
	}
	if c.Action == Identify {
		if err := g.attribute(r, c.Answers, &d); err != nil {
			return nil, err
		}
	}
	if c.Action.ForLater() {
		if err := g.appoint(r, c, &d); err != nil {
			return nil, err
		}
	}
	d.Covers = g.lifts(r, p, c.Action)
	r.Decisions = append(r.Decisions, d)

	switch d.Action {
	case VerifyAgain:
		g.verify(r)
	case Approve:
		if d.Wave == 0 { // a merge's card does not show who was identified
			g.second(r, p)
		}
		if v := g.Judge(r); v.closedReason() == "" && v.Appointment == nil && d.Wave == 0 {
			return nil, r.move(Approved, g.Now)
		}
	case Accept:
		g.Env.Accepted = append(g.Env.Accepted, d)
		if len(g.commitHolds(r)) == 0 {
			return nil, r.move(Planning, g.Now)
		}
	case BreakGlass:
		if r.State == Held {
			return nil, r.move(Planning, g.Now)
		}
	case Discard, Cancel:
		if r.State != Applying { // whoever runs the apply sees the decision, and stops it
			err = r.move(Discarded, g.Now)
			return g.Successor(r), err
		}
	case PlanAgain:
		if r.State.Open() {
			err = g.Supersede(r, p.Name+" asked for a new plan.")
		}
		return g.replan(r, Asked, p.Name), err
	default:
	}
	return nil, nil
}

// lifts returns the keys of what this action by this person lifts, as things stand.
func (g Gate) lifts(r *Run, p Person, action Action) []string {
	var keys []string
	v := g.Judge(r)
	switch action {
	case Accept:
		for _, hold := range v.Holds {
			for _, c := range g.coveredBy(p, hold.Commits) {
				keys = append(keys, hold.keys(c)...)
			}
		}
	case AllowDestroy:
		for _, change := range v.Blocked {
			keys = append(keys, change.Key())
		}
	case Waive:
		for _, f := range v.Waivable() {
			keys = append(keys, string(f.Topic))
		}
	default:
	}
	return keys
}

// Last returns the newest decision that is one of the actions.
func (r *Run) Last(actions ...Action) (Decision, bool) {
	for _, d := range slices.Backward(r.Decisions) {
		if slices.Contains(actions, d.Action) {
			return d, true
		}
	}
	return Decision{}, false
}

// ActiveDecisions returns the approvals and lifted holds that still count. A Reopen voids every approval before it,
// and all that was decided by the people whom it names.
func (r *Run) ActiveDecisions() []Decision {
	var active []Decision
	for _, d := range r.Decisions {
		switch d.Action {
		case Approve, AllowDestroy, Waive, BreakGlass:
			active = append(active, d)
		case Reopen:
			active = filter(active, func(old Decision) bool {
				return old.Action != Approve && !slices.Contains(d.Covers, old.By)
			})
		default:
		}
	}
	return active
}

// decider finds who made a decision, provided that they are an approver still, under the same Slack id.
func (g Gate) decider(d Decision) (Person, bool) {
	return g.person(func(p Person) bool {
		return p.Name == d.By && p.Slack == d.Slack && slices.Contains(g.forAction(d.Action).Rules.Approvers, p.Name)
	})
}

// deciders returns the distinct people whose decision of this kind stands.
func (g Gate) deciders(r *Run, action Action) []Person {
	var people []Person
	for _, d := range r.ActiveDecisions() {
		if p, ok := g.decider(d); ok && d.Action == action && !includes(people, p) {
			people = append(people, p)
		}
	}
	return people
}
