package source

import (
	"context"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/commitrange"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// findRange asks Git which commits account for the run's files.
func (c *Checkout) findRange(ctx context.Context, run *policy.Run, history *policy.Environment) (commitrange.Range, error) {
	base, applied, err := c.base(ctx, run, history)
	if err != nil {
		return commitrange.Range{}, err
	}
	query := commitrange.Query{
		Commit: run.Commit, Applied: history.Since(base), First: history.First, FirstHead: history.FirstHead, Watched: c.Watched,
		WatchedAt: func(ctx context.Context, sha string) (commitrange.Paths, error) { return c.watchedAt(ctx, sha) },
	}
	hasBase, err := c.mirror.Has(ctx, base)
	if err != nil {
		return commitrange.Range{}, err
	}
	if hasBase {
		if applied == nil { // the first release kept no record
			set, err := c.watchedAt(ctx, base)
			if err != nil {
				return commitrange.Range{}, err
			}
			applied = set.RecordWithoutCode()
		}
		query.AppliedWatched = watch.Recorded(applied)
		query.SameWatched = applied.Equal(c.Watched.Record())
	}
	return commitrange.Find(ctx, c.mirror, query)
}

// explain gives each commit of the range its origin and authors. edited is the files that those commits and the rest of
// their pull requests edit.
func (c *Checkout) explain(
	ctx context.Context,
	run *policy.Run,
	history *policy.Environment,
	found commitrange.Range,
) (commits []policy.Commit, edited []string, err error) {
	// A rebase is known by its last commit, which may come after the run's.
	later, err := c.mirror.Line(ctx, run.Commit, history.Head)
	if err != nil {
		return nil, nil, err
	}
	line := slices.Concat(found.Line, later)
	inRange := map[string]bool{}
	for _, commit := range found.Commits {
		inRange[commit.SHA] = true
	}
	var wanted []git.Commit
	for i, commit := range line {
		// It may belong to the same rebased pull request as a commit of the range.
		editsChecks := i >= found.Older && commit.Parents == 1 && slices.ContainsFunc(commit.Paths, policy.ConfiguresChecks)
		if inRange[commit.SHA] || editsChecks {
			wanted = append(wanted, commit)
		}
	}
	traced, err := c.provenance(ctx, run, line, wanted)
	if err != nil {
		return nil, nil, err
	}
	judgedPulls := map[int]bool{}
	for _, commit := range traced {
		if !inRange[commit.SHA] {
			continue
		}
		commit.Exempt = found.Exempt[commit.SHA]
		commits = append(commits, commit)
		for _, pull := range commit.Pulls {
			judgedPulls[pull.Number] = !commit.Exempt
		}
	}
	for i, commit := range traced {
		judged := inRange[commit.SHA] && !found.Exempt[commit.SHA]
		if judged || slices.ContainsFunc(commit.Pulls, func(pull policy.Pull) bool { return judgedPulls[pull.Number] }) {
			edited = append(edited, wanted[i].Paths...)
		}
	}
	return commits, edited, nil
}
