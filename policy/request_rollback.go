package policy

import (
	"fmt"
	"slices"
)

// Reversal is what a rollback takes back, and what it cannot.
type Reversal struct {
	Head    string          `json:"head,omitempty"`    // the newest commit noticed when it was asked for
	Commits []PendingCommit `json:"commits,omitempty"` // oldest first
	Lost    []string        `json:"lost,omitempty"`    // the addresses that the runs since have destroyed
}

// Rollback is the condition of an environment that is deliberately behind its branch.
type Rollback struct {
	Run int64  `json:"run"`
	To  string `json:"to"`
	Reversal
}

func (b *Rollback) String() string {
	return fmt.Sprintf("Rolled back to %s by run %d.", Short(b.To), b.Run)
}

// Comeback is what a run brings back that someone took away on purpose.
type Comeback struct {
	Rollback int64           `json:"rollback,omitempty"` // the run that took Commits back
	Commits  []PendingCommit `json:"commits,omitempty"`
	Destroy  int64           `json:"destroy,omitempty"` // the run that took the environment down
}

// wanted is the commit of a run that comes by itself. After a rollback that is the old one, until the next merge.
func (e *Environment) wanted() string {
	if b := e.RolledBack; b != nil && b.Head == e.Noticed.Commit {
		return b.To
	}
	return e.Noticed.Commit
}

func (e *Environment) comeback(r *Run) (c Comeback) {
	if r.Request.Kind == AskDestroy || r.Request.Kind == AskUnlock {
		return c
	}
	c.Destroy = e.DestroyedBy
	b := e.RolledBack
	if b == nil || r.Commit == b.To {
		return c
	}
	c.Commits = e.stillUnapplied(b.Commits)
	if r.Request.Kind == AskRollback { // most go further back, but one may name a later run
		c.Commits = filter(c.Commits, func(back PendingCommit) bool {
			return slices.ContainsFunc(r.Range, func(own Commit) bool { return own.SHA == back.SHA })
		})
	}
	if r.Request.FollowsBranch() || len(c.Commits) > 0 {
		c.Rollback = b.Run
	}
	return c
}

func (g Gate) prepareRollback(q *Request, past Past) (commit string, err error) {
	env := g.Env
	if i := slices.IndexFunc(past.Runs, (*Run).acted); q.Undo != 0 && (i < 0 || past.Runs[i].ID != q.Undo) {
		return "", refuse("Run %d is no longer the last that was applied, so that did nothing. /plangate rollback %s takes back the last.", q.Undo, env.Name)
	}
	to := past.Named
	if q.To == 0 {
		to = env.appliedBefore(past.Runs)
	}
	switch {
	case q.To == 0 && to == nil:
		return "", refuse("I know of no commit that was applied to %s before this one. /plangate history %[1]s lists its runs.", env.Name)
	case to == nil || !env.Owns(to):
		return "", refuse("%s has no run %d. /plangate history %[1]s lists its runs.", env.Name, q.To)
	case !env.sharesHistory(to):
		return "", refuse("Run %d was of another branch than %s follows now, so there is no going back to it.", to.ID, env.Name)
	case !env.wasApplied(to):
		return "", refuse("Run %d did not apply its commit to %s in full, so there is no going back to it. Name one that did.", to.ID, env.Name)
	case to.Commit == env.Applied.Commit && env.intact():
		return "", refuse("%s has the commit of run %d already. /plangate history %[1]s lists the runs before it.", env.Name, to.ID)
	}
	q.To = to.ID
	q.Reversal.Head = env.Noticed.Commit
	q.Reversal.Lost = destroyedSince(to, past.Runs)
	return to.Commit, nil
}

// acted reports whether the run may have changed the infrastructure.
func (r *Run) acted() bool {
	return !r.StartedAt.IsZero() && r.State != Stale && r.Request.Kind != AskUnlock
}

// intact reports whether nothing has been done to the infrastructure since the applied commit.
func (e *Environment) intact() bool { return !e.PartApplied && e.DestroyedBy == 0 }

// wasApplied reports whether the run made its commit the applied one. No other commit is known to have been approved as
// it stands: a later one may have taken back what it does before anyone saw that.
func (e *Environment) wasApplied(r *Run) bool {
	adopted := r.Base == "" && r.Commit == e.First
	ended := r.State == Applied || r.State == Unneeded && (adopted || r.Request.Remainder != 0)
	return ended && r.Request.Settles() && e.sharesHistory(r)
}

// appliedBefore finds the run to go back to, or nil. It passes over rollbacks, so that a second one goes further back.
func (e *Environment) appliedBefore(runs []*Run) *Run {
	applied := filter(runs, e.wasApplied)
	commit := e.Applied.Commit
	if e.intact() {
		i := slices.IndexFunc(applied, func(r *Run) bool { return r.Commit == commit && r.Base != commit && r.Request.Kind != AskRollback })
		if i < 0 {
			return nil
		}
		commit = applied[i].Base
	}
	if i := slices.IndexFunc(applied, func(r *Run) bool { return r.Commit == commit }); i >= 0 {
		return applied[i]
	}
	return nil
}

func destroyedSince(to *Run, runs []*Run) (addresses []string) {
	for _, r := range runs {
		if r.ID <= to.ID || !r.acted() || r.Plan == nil {
			continue
		}
		for _, change := range filter(r.Plan.Changes, Change.Destructive) {
			addresses = append(addresses, change.Address)
		}
	}
	return unique(addresses)
}

// settleRollback begins or ends the rolled back condition, for a run that has just settled.
func (e *Environment) settleRollback(r *Run) {
	earlier := e.RolledBack
	switch {
	case r.Request.Kind == AskRollback && r.Commit != r.Request.Reversal.Head:
		taken := r.Request.Reversal.Commits
		if earlier != nil {
			taken = mergePending(taken, e.stillUnapplied(earlier.Commits))
		}
		e.RolledBack = &Rollback{Run: r.ID, To: r.Commit, Reversal: Reversal{Head: r.Request.Reversal.Head, Commits: taken}}
		e.Unapplied = mergePending(taken, e.Unapplied)
	case earlier != nil && (r.Commit != earlier.To || r.Commit == e.Noticed.Commit):
		e.RolledBack = nil
	}
}

func (e *Environment) stillUnapplied(commits []PendingCommit) []PendingCommit {
	return filter(commits, func(c PendingCommit) bool { return hasPending(e.Unapplied, c) })
}

func hasPending(commits []PendingCommit, c PendingCommit) bool {
	return slices.ContainsFunc(commits, func(other PendingCommit) bool { return other.SHA == c.SHA })
}

func mergePending(older, newer []PendingCommit) []PendingCommit {
	return slices.Concat(older, filter(newer, func(c PendingCommit) bool { return !hasPending(older, c) }))
}
