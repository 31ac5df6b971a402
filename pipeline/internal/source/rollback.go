package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/commitrange"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

// base returns the applied commit from which a run's range starts, and what its run watched. A rollback starts from
// its own commit, which was approved as it stands: only what today's settings watch beyond that run has authors.
func (c *Checkout) base(ctx context.Context, run *policy.Run, history *policy.Environment) (string, *policy.WatchRecord, error) {
	if run.Request.Kind != policy.AskRollback {
		return run.Base, history.AppliedWatched, nil
	}
	if forward, err := c.mirror.IsAncestor(ctx, run.Base, run.Commit); err != nil || forward && run.Base != run.Commit {
		return run.Base, history.AppliedWatched, err
	}
	earlier, err := c.source.Store.Run(ctx, run.Request.To)
	if err != nil {
		return "", nil, err
	}
	return run.Commit, earlier.Watched, nil
}

// undone returns the commits that a rollback takes back, oldest first.
func (c *Checkout) undone(ctx context.Context, run *policy.Run, history *policy.Environment) ([]policy.PendingCommit, error) {
	reached := cmp.Or(history.Settled.Commit, history.Applied.Commit) // nothing is settled just after a change of branch
	if history.PartApplied {
		reached = history.Noticed.Commit
	}
	if has, err := c.mirror.Has(ctx, reached); err != nil || !has || run.Request.Kind != policy.AskRollback {
		return nil, err
	}
	line, err := commitrange.Since(ctx, c.mirror, run.Commit, "", reached)
	if err != nil {
		return nil, err
	}
	watched, err := c.watchedAt(ctx, reached)
	if err != nil {
		return nil, err
	}
	return update{unsettled: line}.unapplied(watched), nil
}

// PredatesSettings is the failure of a request for an older commit, from before the root or the playbook was where it is. Otherwise it is nil.
func (c *Checkout) PredatesSettings(q policy.Request) error {
	if q.FollowsBranch() || len(c.Watched.Missing) == 0 {
		return nil
	}
	return outcome.Stopped(
		fmt.Sprintf("Today's settings name %s, which the commit %s does not have.", strings.Join(c.Watched.Missing, " and "), policy.Short(c.commit)),
		"Merge a revert or a fix instead, or put the old settings back.")
}
