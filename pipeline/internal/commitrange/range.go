package commitrange

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// History is what a range needs to know of a repository.
type History interface {
	Has(ctx context.Context, sha string) (bool, error)
	IsAncestor(ctx context.Context, a, b string) (bool, error)
	Commit(ctx context.Context, sha string) (git.Commit, error)
	Line(ctx context.Context, after, head string) ([]git.Commit, error)
	Renames(ctx context.Context, c git.Commit) (map[string]string, error)
}

// Paths is the files that an environment watches at one commit.
type Paths interface{ Contains(path string) bool }

// Query says where an environment stands.
type Query struct {
	Commit    string // the run's
	Applied   string // empty if nothing has been
	First     string // the commit of the environment's first run
	FirstHead string // the branch's head at that time

	WatchedAt      func(ctx context.Context, sha string) (Paths, error)
	Watched        Paths // at Commit
	AppliedWatched Paths // what the applied run had; nil if there is none
	SameWatched    bool  // those two are the same, which spares reading the history before Applied
}

// Range is the answer.
type Range struct {
	// Line is the first-parent line up to the run's commit, from at least the oldest of Commits.
	Line    []git.Commit
	Older   int          // how many of Line are no newer than the applied commit
	Commits []git.Commit // oldest first
	// Exempt holds the commits that were there before the environment was first seen.
	Exempt map[string]bool
	// NewlyWatched are the paths that changed before the applied commit, and that its run did not have.
	NewlyWatched []string
}

// Find returns the range of a run.
func Find(ctx context.Context, history History, q Query) (Range, error) {
	recent, err := Since(ctx, history, q.Applied, q.First, q.Commit)
	if err != nil {
		return Range{}, err
	}
	f := &finder{history: history, query: q, moves: newMoves(history)}
	f.Line = recent
	if err := f.findExempt(ctx); err != nil {
		return Range{}, err
	}
	if err := f.findRecent(ctx, recent); err != nil {
		return Range{}, err
	}
	if q.AppliedWatched != nil && (!q.SameWatched || f.moves.leave(q.AppliedWatched)) {
		if err := f.findOlder(ctx, recent); err != nil {
			return Range{}, err
		}
	}
	slices.Reverse(f.Commits)
	return f.Range, nil
}

// Since returns the first-parent line after base and up to commit. A base that was force-pushed away gives the line from
// the merge base. With no base, or one that the mirror has lost, the line starts with first.
func Since(ctx context.Context, history History, base, first, commit string) ([]git.Commit, error) {
	for _, start := range []string{base, first} {
		has, err := history.Has(ctx, start)
		if err != nil {
			return nil, err
		}
		if !has {
			continue
		}
		line, err := history.Line(ctx, start, commit)
		if err != nil || start == base {
			return line, err
		}
		onBranch, err := history.IsAncestor(ctx, first, commit)
		if err != nil || !onBranch {
			return line, err
		}
		seen, err := history.Commit(ctx, first)
		return append([]git.Commit{seen}, line...), err
	}
	return history.Line(ctx, "", commit)
}

// finder walks from the newest commit to the oldest, so that it knows where a file ends up before it meets its past.
type finder struct {
	Range
	history History
	query   Query
	moves   *moves
}

func (f *finder) findExempt(ctx context.Context) error {
	q := f.query
	f.Exempt = map[string]bool{q.First: true}
	if q.FirstHead == "" || q.FirstHead == q.First {
		return nil
	}
	if has, err := f.history.Has(ctx, q.FirstHead); err != nil || !has {
		return err
	}
	before, err := Since(ctx, f.history, q.First, "", q.FirstHead)
	for _, c := range before {
		f.Exempt[c.SHA] = true
	}
	return err
}

// findRecent takes each commit after the applied one that touches what is watched now, was applied, or was watched
// at the time.
func (f *finder) findRecent(ctx context.Context, recent []git.Commit) error {
	q := f.query
	f.moves.index(recent)
	atTheTime := q.Watched
	matters := func(path string) bool {
		applied := q.AppliedWatched != nil && q.AppliedWatched.Contains(path)
		return applied || q.Watched.Contains(path) || atTheTime.Contains(path)
	}
	for i, c := range slices.Backward(recent) {
		if c.SHA != q.First && len(f.moves.touched(c, matters)) == 0 {
			continue
		}
		f.Commits = append(f.Commits, c)
		if f.Exempt[c.SHA] {
			continue
		}
		// Only a commit that touches watched files can change what is watched.
		if i > 0 && slices.ContainsFunc(c.Paths, atTheTime.Contains) {
			before, err := q.WatchedAt(ctx, c.FirstParent)
			if err != nil {
				return err
			}
			atTheTime = before
		}
		if err := f.moves.follow(ctx, c, matters); err != nil {
			return err
		}
	}
	return nil
}

// findOlder takes the commits, back to the first run, that touch what the applied run did not have.
func (f *finder) findOlder(ctx context.Context, recent []git.Commit) error {
	q := f.query
	line, err := Since(ctx, f.history, cmp.Or(q.FirstHead, q.First), q.First, q.Commit)
	if err != nil {
		return err
	}
	if len(line) <= len(recent) {
		return nil
	}
	older := line[:len(line)-len(recent)]
	f.Line = slices.Concat(older, recent)
	f.Older = len(older)
	f.moves.index(older)
	for _, c := range slices.Backward(older) {
		unseen := slices.DeleteFunc(f.moves.touched(c, q.Watched.Contains), q.AppliedWatched.Contains)
		if len(unseen) == 0 || f.Exempt[c.SHA] {
			continue
		}
		f.Commits = append(f.Commits, c)
		f.NewlyWatched = append(f.NewlyWatched, unseen...)
		if err := f.moves.follow(ctx, c, q.Watched.Contains); err != nil {
			return err
		}
	}
	return nil
}
