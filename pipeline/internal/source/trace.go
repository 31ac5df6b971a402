package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

// githubLag is how long GitHub gets to say where a commit came from, before the commit is held.
const githubLag = time.Minute

// Trace is all that is known of a run before any of the repository's code runs.
type Trace struct {
	Commits  []policy.Commit
	Changed  policy.Tools // whose paths differ from the settled commit's
	Watched  *policy.WatchRecord
	After    []policy.Prerequisite
	Warnings []policy.Finding
	Undone   []policy.PendingCommit // by a rollback
}

// Trace finds a run's range, its authors and what it can affect.
func (c *Checkout) Trace(ctx context.Context, run *policy.Run, history *policy.Environment) (t Trace, err error) {
	found, err := c.findRange(ctx, run, history)
	if err != nil {
		return t, err
	}
	var edited []string
	if t.Commits, edited, err = c.explain(ctx, run, history, found); err != nil {
		return t, err
	}
	young := c.source.Now().Sub(run.CreatedAt) < githubLag
	for _, commit := range t.Commits {
		if young && commit.Origin == policy.Unverified && !history.HasAccepted(commit) {
			return t, outcome.Soon("Waiting for GitHub to say where " + policy.Short(commit.SHA) + " came from.")
		}
	}
	if run.Repair == "" && run.Commit == history.Noticed.Commit { // any other run stays at its commit, whatever became of the branch
		rewrites, err := c.rewrites(ctx, history, young)
		if err != nil {
			return t, err
		}
		t.Commits = append(rewrites, t.Commits...)
	}
	if err := c.source.PinAccounts(ctx, c.env.Rules.People, t.Commits); err != nil {
		return t, err
	}
	if t.Changed, err = c.changed(ctx, history.Settled.Commit, run.Commit, found.NewlyWatched...); err != nil {
		return t, err
	}
	t.Watched = c.Watched.Record()
	t.Changed.Terraform = t.Changed.Terraform || !t.Watched.Equal(history.AppliedWatched) // it may find a file that it did without
	if t.After, err = c.prerequisites(ctx, run.Commit); err != nil {
		return t, err
	}
	if t.Undone, err = c.undone(ctx, run, history); err != nil {
		return t, err
	}
	references, err := c.Watched.Unwatched(c.Tree)
	var unwatched []string
	for _, reference := range references {
		unwatched = append(unwatched, fmt.Sprintf("%s (in %s)", reference.Path, reference.File))
	}
	var gone []string
	if run.Request.FollowsBranch() { // what an older commit lacks has not left the repository
		gone = c.Watched.Missing
	}
	t.Warnings = policy.PathWarnings(edited, unwatched, gone)
	return t, err
}

// Retrace holds a run that the first release traced against what is known now. It returns why the run is stale, or "".
func (c *Checkout) Retrace(ctx context.Context, run *policy.Run, history *policy.Environment) (string, error) {
	found, err := c.findRange(ctx, run, history)
	if err != nil {
		return "", err
	}
	commits, _, err := c.explain(ctx, run, history, found)
	if err != nil {
		return "", err
	}
	if missed, ok := run.Misses(commits); ok {
		return "This card did not name all the authors of " + policy.Short(missed.SHA) + ".", nil
	}
	changed, err := c.changed(ctx, history.Settled.Commit, run.Commit)
	if err == nil && changed.Terraform && c.env.Terraform != nil && !run.Scope.Terraform {
		return "Terraform reads a file that changed, and this run has no plan.", nil
	}
	return "", err
}

// prerequisites finds what each environment in `after` has to settle before this commit may go.
func (c *Checkout) prerequisites(ctx context.Context, commit string) ([]policy.Prerequisite, error) {
	prerequisites := make([]policy.Prerequisite, len(c.env.After))
	for i, name := range c.env.After {
		upstream, err := c.source.Store.Environment(ctx, name)
		if err != nil {
			return nil, err
		}
		prerequisites[i].Env = name
		for _, pending := range slices.Backward(upstream.Unapplied) {
			if earlier, err := c.mirror.IsAncestor(ctx, pending.SHA, commit); err != nil {
				return nil, err
			} else if earlier {
				prerequisites[i].Commit = pending.SHA
				break
			}
		}
	}
	return prerequisites, nil
}
