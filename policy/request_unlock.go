package policy

import (
	"slices"
	"time"
)

// Recovery is what an unlock would do to the state: first release its lock, then push what an apply could not save.
type Recovery struct {
	From int64 `json:"from,omitempty"` // the run that has left an errored.tfstate

	Lock  StateLock    `json:"lock,omitzero"`
	State UnsavedState `json:"state,omitzero"`
	// Unpushed says why an errored.tfstate that was found is left out.
	Unpushed string `json:"unpushed,omitempty"`
}

// StateLock is a lock that someone holds. Backends leave out what they do not know, but for the ID.
type StateLock struct {
	ID        string    `json:"id"`
	Who       string    `json:"who,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Created   time.Time `json:"created,omitzero"`
}

// UnsavedState is an errored.tfstate, beside the state that the backend has.
type UnsavedState struct {
	Hash   string       `json:"hash"` // keyed, since the file holds secrets
	File   StateVersion `json:"file"`
	Stored StateVersion `json:"stored"`
}

// StateVersion tells one writing of a state from another.
type StateVersion struct {
	Serial    int64 `json:"serial"`
	Resources int   `json:"resources"`
}

// Empty reports whether there is nothing to release or to push.
func (r Recovery) Empty() bool { return r.Lock.ID == "" && r.State.Hash == "" }

// prepareUnlock refuses while a tool of plangate's own may hold the lock. The run then holds the environment's lease
// when it looks and when it acts, which keeps out the jobs of every node. A pull request's preview takes no lock.
func (g Gate) prepareUnlock(q *Request, past Past) (commit string, err error) {
	env := g.Env
	switch last := past.last(); {
	case env.UninspectedRun != 0:
		return "", refuse("The tools of run %d may still be running, and hold the lock. Ask again once its thread says how they ended.", env.UninspectedRun)
	case slices.ContainsFunc(past.Runs, func(r *Run) bool { return r.ID == env.LockedByRun && r.mayStillRun() }):
		return "", refuse("A tool of run %d may still be running, and hold the lock. An admin has to make sure that none is, "+
			"and run /plangate clear %s. Then ask again.", env.LockedByRun, env.Name)
	case last != nil && last.State == Planning && env.LockedByRun == 0:
		return "", refuse("Run %d is being planned, so the lock may be its own. Ask again when it has ended, or cancel it.", last.ID)
	case env.Drift.Pending && env.LockedByRun == 0:
		return "", refuse("A drift check of %s is under way, so the lock may be its own. Ask again when it has ended.", env.Name)
	}
	q.Recovery.From = past.lastUnsaved()
	if env.Settled.Commit == "" || env.Settled.Settings != env.Noticed.Settings { // the root may have moved since
		return env.lastPlanned(past.Runs), nil
	}
	return env.Settled.Commit, nil
}

func (r *Run) mayStillRun() bool {
	found := r.Result.Inspection
	return found != nil && (found.Running || found.Elsewhere != "")
}

// lastUnsaved returns the newest run that has an errored.tfstate, unless the state has been written through the gate since.
func (p Past) lastUnsaved() int64 {
	for _, r := range p.Runs {
		switch {
		case slices.Contains(p.Unsaved, r.ID):
			return r.ID
		case r.wroteState():
			return 0
		}
	}
	return 0
}

func (r *Run) wroteState() bool {
	pushed := r.Request.Recovery.State.Hash != ""
	return r.Result.Terraform == Fully && (r.acted() || pushed)
}
