package policy

import "time"

// Stall is something that keeps the gate from going on, for as long as it lasts.
type Stall struct {
	Env   string    `json:"env,omitempty"` // empty if it is the whole installation's
	Kind  StallKind `json:"kind"`
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
}

// StallKind is all of a Stall that may be shown to anyone, since its text can quote a tool.
type StallKind string

// An environment's kinds of Stall, and then the installation's.
const (
	BranchUnreadable  StallKind = "branch_unreadable"
	EnvironmentLocked StallKind = "locked"
	RunDelayed        StallKind = "run_delayed"
	MessageUnsent     StallKind = "message_unsent"

	ReloadRefused      StallKind = "reload_refused"
	DatabaseUnwritable StallKind = "database_unwritable"
	StandingBy         StallKind = "standing_by"
	NodeSilent         StallKind = "node_silent"
)

// Noted reports whether the gate's Notes say it too.
func (s Stall) Noted() bool { return s.Kind == BranchUnreadable || s.Kind == EnvironmentLocked }

// Stalls returns what the environment and its runs show to be stuck. Either run may be nil.
func (e *Environment) Stalls(last, lockedBy *Run) []Stall {
	var stalls []Stall
	if e.BranchError != nil {
		stalls = append(stalls, Stall{e.Name, BranchUnreadable, "Its branch cannot be read: " + e.BranchError.Text, e.BranchError.Since})
	}
	if lockedBy != nil {
		stalls = append(stalls, Stall{e.Name, EnvironmentLocked, e.LockReason(), lockedBy.EndedAt})
	}
	awaitsThaw := last != nil && e.Frozen && last.State == Planning && last.Screening.Writer != ""
	if last != nil && last.NeedsWork() && last.Delay != "" && last.Delay != e.LockReason() && !awaitsThaw {
		since := last.CreatedAt // it has needed the tools since it was made, or last decided on
		if n := len(last.Decisions); n > 0 {
			since = last.Decisions[n-1].At
		}
		stalls = append(stalls, Stall{e.Name, RunDelayed, last.Delay, since})
	}
	return stalls
}
