package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/commitrange"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// githubLag is how long GitHub gets to say where a commit came from, before the commit is held.
const githubLag = time.Minute

// trace finds a run's range, authors and scope (G1, G4). None of the repository's code runs.
func (p *Pipeline) trace(ctx context.Context, env *config.Environment, run *policy.Run, c checkout) error {
	history, err := p.Store.Environment(ctx, env.Name)
	if err != nil {
		return err
	}
	found, err := findRange(ctx, env, history, run, c)
	if err != nil {
		return err
	}
	commits, edited, err := p.explain(ctx, run, history, c.mirror, found)
	if err != nil {
		return err
	}
	young := p.Now().Sub(run.CreatedAt) < githubLag
	for _, commit := range commits {
		if young && commit.Origin == policy.Unverified && !history.HasAccepted(commit) {
			return &delay{why: "Waiting for GitHub to say where " + policy.Short(commit.SHA) + " came from.", routine: true}
		}
	}
	if run.Repair == "" { // a repair stays at the settled commit, whatever became of the branch
		rewrites, err := p.rewrites(ctx, env, history, young)
		if err != nil {
			return err
		}
		commits = append(rewrites, commits...)
	}
	if err := p.pin(ctx, env, commits); err != nil {
		return err
	}
	changed, err := c.changed(ctx, history.Settled.Commit, run.Commit, found.NewlyWatched...)
	if err != nil {
		return err
	}
	watched := c.watched.Record()
	changed.Terraform = changed.Terraform || !watched.Equal(history.AppliedWatched) // it may find a file that it did without
	serverFiles := run.ServerFiles
	after, err := p.prerequisites(ctx, env, c.mirror, run.Commit)
	if err != nil {
		return err
	}
	unwatched, err := c.unwatched()
	if err != nil {
		return err
	}
	warnings := policy.PathWarnings(edited, unwatched, c.watched.Missing)
	return p.changeRun(ctx, run, policy.Planning, func(g *change, run *policy.Run) error {
		run.After = after
		run.Watched = watched
		run.ServerFiles = serverFiles
		return g.Trace(run, commits, g.Env.ScopeOf(run, env.Tools(), changed), warnings)
	})
}

// findRange asks Git which commits account for the run's files.
func findRange(ctx context.Context, env *config.Environment, history *policy.Environment, run *policy.Run, c checkout) (commitrange.Range, error) {
	query := commitrange.Query{
		Commit: run.Commit, Applied: run.Base, First: history.First, FirstHead: history.FirstHead,
		Watched: c.watched,
		WatchedAt: func(ctx context.Context, sha string) (commitrange.Paths, error) {
			return watchedAt(ctx, c.mirror, watchSpec(env), sha)
		},
	}
	hasBase, err := c.mirror.Has(ctx, run.Base)
	if err != nil {
		return commitrange.Range{}, err
	}
	if hasBase {
		applied := history.AppliedWatched
		if applied == nil { // the first release kept no record
			set, err := watchedAt(ctx, c.mirror, watchSpec(env), run.Base)
			if err != nil {
				return commitrange.Range{}, err
			}
			applied = set.RecordWithoutCode()
		}
		query.AppliedWatched = watch.Recorded(applied)
		query.SameWatched = applied.Equal(c.watched.Record())
	}
	return commitrange.Find(ctx, c.mirror, query)
}

func watchedAt(ctx context.Context, mirror *git.Mirror, spec watch.Spec, sha string) (*watch.Set, error) {
	tree, err := mirror.Tree(ctx, sha)
	if err != nil {
		return nil, err
	}
	defer checkout{tree: tree}.close()
	return watch.Resolve(tree, spec)
}

// explain gives each commit of the range its origin and authors. edited is the files that those commits and the rest of
// their pull requests edit.
func (p *Pipeline) explain(ctx context.Context, run *policy.Run, history *policy.Environment, mirror *git.Mirror, found commitrange.Range) (commits []policy.Commit, edited []string, err error) {
	// A rebase is known by its last commit, which may come after the run's.
	later, err := mirror.Line(ctx, run.Commit, history.Head)
	if err != nil {
		return nil, nil, err
	}
	line := slices.Concat(found.Line, later)
	inRange := map[string]bool{}
	for _, c := range found.Commits {
		inRange[c.SHA] = true
	}
	var wanted []git.Commit
	for i, c := range line {
		// It may belong to the same rebased pull request as a commit of the range.
		editsChecks := i >= found.Older && c.Parents == 1 && slices.ContainsFunc(c.Paths, policy.ConfiguresChecks)
		if inRange[c.SHA] || editsChecks {
			wanted = append(wanted, c)
		}
	}
	traced, err := p.provenance(ctx, run, mirror, line, wanted)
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

// prerequisites finds what each environment in `after` has to settle before this commit may go (G10).
func (p *Pipeline) prerequisites(ctx context.Context, env *config.Environment, mirror *git.Mirror, commit string) ([]policy.Prerequisite, error) {
	prerequisites := make([]policy.Prerequisite, len(env.After))
	for i, name := range env.After {
		upstream, err := p.Store.Environment(ctx, name)
		if err != nil {
			return nil, err
		}
		prerequisites[i].Env = name
		for _, pending := range slices.Backward(upstream.Unapplied) {
			if earlier, err := mirror.IsAncestor(ctx, pending.SHA, commit); err != nil {
				return nil, err
			} else if earlier {
				prerequisites[i].Commit = pending.SHA
				break
			}
		}
	}
	return prerequisites, nil
}

// changed says whose paths differ from the settled commit's, or are among more. With nothing to compare with, both do.
func (c checkout) changed(ctx context.Context, settled, commit string, more ...string) (tools policy.Tools, err error) {
	everything := policy.Tools{Terraform: true, Ansible: true}
	if settled == "" {
		return everything, nil
	}
	if has, err := c.mirror.Has(ctx, settled); err != nil || !has {
		return everything, err
	}
	paths, err := c.mirror.Diff(ctx, settled, commit)
	tools.Terraform, tools.Ansible = c.watched.Scope(append(paths, more...))
	return tools, err
}

func (c checkout) unwatched() (paths []string, err error) {
	references, err := c.watched.Unwatched(c.tree)
	for _, reference := range references {
		paths = append(paths, fmt.Sprintf("%s (in %s)", reference.Path, reference.File))
	}
	return paths, err
}
