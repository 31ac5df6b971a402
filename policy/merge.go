package policy

import (
	"slices"
	"time"
)

// FewestForMerge is how many runs a merge has to start in one channel for them to share a card.
const FewestForMerge = 4

// Merge is a move of a branch that started runs in many environments of one channel. Each run is judged on its own,
// as any other is. They share only a card, the calls to their approvers, and the pace of Approve all.
type Merge struct {
	ID        int64     `json:"id"`
	Repo      string    `json:"repo"`
	Branch    string    `json:"branch"`
	Head      string    `json:"head"`
	Channel   string    `json:"channel"`
	CreatedAt time.Time `json:"created_at"`

	Planned  bool        `json:"planned,omitempty"`  // none of the runs that it started is still being planned
	Failures []int64     `json:"failures,omitempty"` // the runs that have stopped the rest
	Presses  []Press     `json:"presses,omitempty"`
	Calls    []MergeCall `json:"calls,omitempty"`
	Told     []string    `json:"told,omitempty"` // what those calls were about
}

// Wave counts from 1, and moves on at each failure. What Approve all approved counts only in its own wave.
func (m *Merge) Wave() int { return len(m.Failures) + 1 }

// Member is how one environment stands in a merge.
type Member struct {
	Run     *Run
	Gate    Gate
	Verdict Verdict
	// Elsewhere: the environment has moved to another channel, and its card with it.
	Elsewhere bool
}

// Standing is where a merge's card puts a member.
type Standing int

// The standings, from the one that most needs a person.
const (
	StandsFailed Standing = iota
	StandsApart           // it is decided on its own card
	StandsReady           // for Approve all
	StandsApplying
	StandsQueued
	StandsPlanning
	StandsTooEarly
	StandsApplied
	StandsUnneeded
	StandsGone // superseded, discarded or expired
)

// Standing says where the member stands.
func (m Member) Standing() Standing {
	switch r := m.Run; {
	case r.TooEarly() && len(m.Gate.awaitedSources(r)) > 0: // with nobody to wait for, it needs a person
		return StandsTooEarly
	case r.Failed():
		return StandsFailed
	case r.State == Approved, r.State == Applying, m.Gate.Env.AwaitsVerification() == r.ID:
		return StandsApplying
	case r.State == Planning:
		return StandsPlanning
	case r.State == Applied:
		return StandsApplied
	case r.State == Unneeded:
		return StandsUnneeded
	case !r.State.Open():
		return StandsGone
	case m.WhyApart() != "":
		return StandsApart
	case m.Verdict.Queued(r):
		return StandsQueued
	default:
		return StandsReady
	}
}

// WhyApart says why Approve all cannot cover a held or waiting member, whatever the others do. It is empty if it can.
func (m Member) WhyApart() string {
	if m.Elsewhere {
		return "It has moved to another channel."
	}
	return m.Gate.whyApart(m.Run, m.Verdict)
}

// Failed reports a run that went wrong at any step, its verification included.
func (r *Run) Failed() bool {
	return r.State == Failed || r.State == Interrupted || r.State == Stale || r.Verification.Outcome == VerificationFailed
}

// StandsFor returns the one of an environment's runs in a merge, oldest first, that the merge's card speaks of.
// That is the newest, unless it only follows an apply that has more to say.
func StandsFor(runs []*Run) *Run {
	newest := runs[len(runs)-1]
	for _, r := range slices.Backward(runs) {
		unverified := r.Verification.Outcome == VerificationRunning || r.Verification.Outcome == VerificationFailed
		if r.State == Applied && (newest.State == Planning || newest.State == Unneeded || unverified) {
			return r
		}
		if !r.StartedAt.IsZero() {
			break
		}
	}
	return newest
}

// JoinMerge puts a new run in the merge that started it, or in that of the run which it plans again. previous may be nil.
func (g Gate) JoinMerge(r, previous *Run) {
	due := g.Env.DueMerge
	g.Env.DueMerge = 0
	switch {
	case r.Request.Kind != "" || r.Repair != "":
	case due != 0:
		r.Merge = due
	case previous == nil || previous.Commit != r.Commit:
	case r.Cause == AfterUpstream && g.passed(previous.ExpiresAt): // nobody reads that thread any more
	case slices.Contains([]Cause{AfterUpstream, AfterStale, AfterFreeze, AfterProbation, AfterRestore, Asked}, r.Cause):
		r.Merge = previous.Merge
	}
}

// AllPlanned reports whether the runs that the merge itself started have got as far as they can by themselves.
func AllPlanned(members []Member) bool {
	return !slices.ContainsFunc(members, func(m Member) bool {
		first := m.Run.Cause == CodeChanged || m.Run.Cause == FirstSight
		return first && m.Run.State == Planning && m.Run.Delay == "" && len(m.Run.Decisions) == 0
	})
}
