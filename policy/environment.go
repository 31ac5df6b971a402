package policy

import (
	"cmp"
	"slices"
	"time"
)

// Environment is what the gate remembers of an environment from one run to the next.
type Environment struct {
	Name   string `json:"name"`
	Repo   string `json:"repo"`
	Branch string `json:"branch"`

	Formerly      []Tenure `json:"formerly,omitempty"`
	NamedAfterRun int64    `json:"named_after_run,omitempty"` // up to that run, its name was another's

	First     string  `json:"first,omitempty"`      // the commit at which it was first seen
	FirstHead string  `json:"first_head,omitempty"` // the branch's head at that time
	Appeared  bool    `json:"appeared,omitempty"`   // its root came after First, so it has had no first sight
	AbsentAt  string  `json:"absent_at,omitempty"`  // the head at the first look, if that lacked its root
	Head      string  `json:"head,omitempty"`       // of the branch, when Noticed was
	Noticed   Version `json:"noticed,omitzero"`
	Settled   Version `json:"settled,omitzero"`
	Applied   Version `json:"applied,omitzero"`

	Watched            []WatchedPath  `json:"watched,omitempty"` // at the last look
	AppliedWatched     *WatchRecord   `json:"applied_watched,omitempty"`
	SettledServerFiles []ServerFile   `json:"settled_server_files,omitempty"`
	SettledArguments   Arguments      `json:"settled_arguments,omitempty"`
	FormerBranches     []FormerBranch `json:"left,omitempty"` // the branches that it followed before, oldest first

	Unapplied []PendingCommit `json:"unapplied,omitempty"` // after Settled and up to Noticed, oldest first
	Rewrites  []Commit        `json:"rewrites,omitempty"`  // force pushes since Applied
	Inherited []Commit        `json:"inherited,omitempty"` // applied elsewhere, with an effect here that is not settled
	Accepted  []Decision      `json:"accepted,omitempty"`
	Downloads Downloads       `json:"downloads,omitzero"`
	Reads     Reads           `json:"reads,omitzero"`

	LastRun        int64 `json:"last_run,omitempty"`
	NextRunCause   Cause `json:"due,omitempty"`       // a run that has to wait for the apply in progress
	DueMerge       int64 `json:"due_merge,omitempty"` // the merge that the next run joins
	PartApplied    bool  `json:"part_applied,omitempty"`
	LockedByRun    int64 `json:"shut_by,omitempty"`    // the run whose outcome is unknown
	UninspectedRun int64 `json:"unexamined,omitempty"` // the same, until what it left has been looked at

	PartialRun  int64     `json:"partial_run,omitempty"` // the newest partial run, if only such runs have left it part-applied
	RolledBack  *Rollback `json:"rolled_back,omitempty"`
	DestroyedBy int64     `json:"destroyed_by,omitempty"` // the run that took it down, if nothing has been applied since
	HalfUndone  bool      `json:"half_undone,omitempty"`  // a rollback or a destroy has left it part-applied

	Restored bool `json:"restored,omitempty"` // from a backup, and nothing has been applied since

	Target        string `json:"target,omitempty"`         // a hash of what its settings point at
	Origin        string `json:"origin,omitempty"`         // the template and the folders' names that gave it, if any
	StateLocation string `json:"state_location,omitempty"` // a hash of where the state with Lineage is kept
	Engine        string `json:"engine,omitempty"`         // terraform or tofu

	Lineage     string          `json:"lineage,omitempty"`
	Playbook    PlaybookHistory `json:"playbook,omitzero"`
	BranchError *BranchError    `json:"trouble,omitempty"`

	Probation          Probation   `json:"probation,omitzero"`
	EarlierProbations  []Probation `json:"earlier_probations,omitempty"`   // handed down, so that they reach all that come later
	ExpiredOnProbation int64       `json:"expired_on_probation,omitempty"` // the run to plan again when those end

	UnfrozenAt       time.Time `json:"unfrozen_at,omitzero"`         // the end of the last manual freeze
	Freeze           *Freeze   `json:"freeze,omitempty"`             // a manual one
	Frozen           bool      `json:"frozen,omitempty"`             // as of the last Tick, to notice a window's beginning and end
	ExpiredFrozen    int64     `json:"expired_frozen,omitempty"`     // the run to plan again when the freeze ends
	CheckAfterFreeze bool      `json:"check_after_freeze,omitempty"` // a drift check waits for its end
	Drift            Drift     `json:"drift,omitzero"`
}

// BranchError is why an environment's branch cannot be read.
type BranchError struct {
	Text      string    `json:"text"`
	Since     time.Time `json:"since"`
	Announced bool      `json:"announced,omitempty"`
}

// Version is a commit, with the settings under which it was handled.
type Version struct {
	Commit   string `json:"commit"`
	Settings string `json:"settings"`
}

// PendingCommit is a commit on the branch that has not been settled.
type PendingCommit struct {
	SHA     string    `json:"sha"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
}

// BranchState is how the branch looks now, to one environment.
type BranchState struct {
	Head      string
	Version   Version // with the newest commit that touches the watched paths
	Rewritten bool    // the commit noticed before is no longer on the branch
	Unapplied []PendingCommit
	Watched   []WatchedPath
	Resumes   *FormerBranch // at a first sight: a branch that it followed before, whose history this one has
}

// FormerBranch is what has to be kept of a branch that an environment no longer follows. It may come back, or only have been renamed.
type FormerBranch struct {
	First          string       `json:"first"`
	FirstHead      string       `json:"first_head,omitempty"`
	Appeared       bool         `json:"appeared,omitempty"`
	Applied        string       `json:"applied,omitempty"`
	AppliedWatched *WatchRecord `json:"applied_watched,omitempty"`
	Noticed        string       `json:"noticed"`
	Rewrites       []Commit     `json:"rewrites,omitempty"`
	RolledBack     *Rollback    `json:"rolled_back,omitempty"`
}

// Follow points the environment at a branch. Another one than before is a first sight, unless it resumes a FormerBranch.
func (e *Environment) Follow(repo, branch string) {
	if e.Repo == repo && e.Branch == branch {
		return
	}
	if e.First != "" {
		e.FormerBranches = append(slices.Clip(e.FormerBranches), FormerBranch{
			First: e.First, FirstHead: e.FirstHead, Appeared: e.Appeared, Applied: e.Applied.Commit, AppliedWatched: e.AppliedWatched,
			Noticed: e.Noticed.Commit, Rewrites: e.Rewrites, RolledBack: e.RolledBack,
		})
	}
	e.Repo = repo
	e.Branch = branch
	e.resume(FormerBranch{})
	e.Settled = Version{}
	e.Unapplied = nil
	e.Accepted = nil
	e.Downloads.Screened = false
	e.Drift = Drift{}
}

func (e *Environment) resume(t FormerBranch) {
	e.First = t.First
	e.FirstHead = t.FirstHead
	e.Appeared = t.Appeared
	e.AbsentAt = ""
	e.Applied = Version{Commit: t.Applied}
	e.AppliedWatched = t.AppliedWatched
	e.Noticed = Version{Commit: t.Noticed}
	e.Rewrites = t.Rewrites
	e.RolledBack = t.RolledBack
}

func (e *Environment) settle(r *Run) {
	e.Settled = Version{Commit: r.Commit, Settings: r.Settings}
	e.SettledServerFiles = r.ServerFiles
	e.takeArguments(r)
	e.dropInherited(r)
	reached := slices.IndexFunc(e.Unapplied, func(p PendingCommit) bool { return p.SHA == r.Commit })
	e.Unapplied = e.Unapplied[reached+1:]
	e.DestroyedBy = 0
	e.settleRollback(r)
}

func (e *Environment) markApplied(r *Run) {
	e.settle(r)
	e.Applied = e.Settled
	e.AppliedWatched = r.Watched
	e.PartApplied = false
	e.PartialRun = 0
	e.HalfUndone = false
	e.Restored = false
	e.Rewrites = slices.DeleteFunc(e.Rewrites, func(rewrite Commit) bool {
		return slices.ContainsFunc(r.Range, func(c Commit) bool { return c.key() == rewrite.key() })
	})
	if e.Noticed.Commit == r.Commit {
		e.Accepted = nil
	}
	e.Playbook.applied(r)
}

// Trusted is the newest commit whose preview-time code needs no second look.
func (e *Environment) Trusted() string { return cmp.Or(e.Settled.Commit, e.Applied.Commit, e.First) }
