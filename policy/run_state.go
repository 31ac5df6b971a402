package policy

import (
	"fmt"
	"slices"
	"time"
)

// State is where a run stands.
type State string

// The open states, in order. An environment has at most one open run.
const (
	Held     State = "held"
	Planning State = "planning"
	Waiting  State = "waiting"
	Approved State = "approved"
	Applying State = "applying"
)

// The states in which a run ends.
const (
	Applied     State = "applied"
	Unneeded    State = "unneeded"
	Failed      State = "failed"
	Interrupted State = "interrupted"
	Stale       State = "stale"
	Superseded  State = "superseded"
	Discarded   State = "discarded"
	Expired     State = "expired"
)

// Nothing leads back to Approved from Applying or beyond, which is what makes an apply happen at most once.
var transitions = map[State][]State{
	Held:     {Planning, Superseded, Discarded, Expired},
	Planning: {Held, Waiting, Unneeded, Failed, Superseded, Discarded},
	Waiting:  {Approved, Superseded, Discarded, Expired},
	Approved: {Applying, Waiting, Failed, Stale, Superseded, Discarded, Expired},
	Applying: {Applied, Failed, Interrupted, Stale},
}

// Open reports whether a run in this state has yet to end.
func (s State) Open() bool { return len(transitions[s]) > 0 }

func (r *Run) move(to State, now time.Time) error {
	if !slices.Contains(transitions[r.State], to) {
		return fmt.Errorf("run %d is %s and cannot become %s", r.ID, r.State, to)
	}
	r.State = to
	r.Delay = ""
	if !to.Open() {
		r.EndedAt = now
	}
	return nil
}
