package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/github"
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
	line, err := c.since(ctx, run.Base, history.First, run.Commit)
	if err != nil {
		return err
	}
	exempt := func(sha string) bool { return run.Base == "" && sha == history.First }
	var inRange, edited []string
	for _, commit := range line {
		if exempt(commit.SHA) {
			inRange = append(inRange, commit.SHA)
		} else if c.touches(commit) {
			inRange, edited = append(inRange, commit.SHA), append(edited, commit.Paths...)
		}
	}
	// A rebase is known by its last commit, which may come after the run's.
	later, err := c.mirror.Line(ctx, run.Commit, history.Head)
	if err != nil {
		return err
	}
	commits, err := p.provenance(ctx, env, append(line, later...), inRange)
	if err != nil {
		return err
	}
	young := p.Now().Sub(run.CreatedAt) < githubLag
	for i, commit := range commits {
		commits[i].Exempt = exempt(commit.SHA)
		if commit.Origin == policy.Unverified && !history.HasAccepted(commit) && young {
			return &delay{why: "Waiting for GitHub to say where " + policy.Short(commit.SHA) + " came from.", routine: true}
		}
	}
	rewrites, err := p.rewrites(ctx, env, history, young)
	if err != nil {
		return err
	}
	if err := p.pin(ctx, env, commits); err != nil {
		return err
	}
	changed, err := c.changed(ctx, history.Settled.Commit, run.Commit)
	if err != nil {
		return err
	}
	return p.changeRun(ctx, run, policy.Planning, func(g *change, run *policy.Run) error {
		warnings := policy.PathWarnings(edited, c.unwatched(), c.watched.Missing)
		return g.Trace(run, append(rewrites, commits...), g.Env.ScopeOf(run, env.Tools(), changed), warnings)
	})
}

// provenance asks GitHub only about the commits that it has not explained before.
func (p *Pipeline) provenance(ctx context.Context, env *config.Environment, line []git.Commit, shas []string) ([]policy.Commit, error) {
	commits := make([]policy.Commit, len(shas))
	var unknown []string
	for i, sha := range shas {
		known, err := p.Store.Provenance(ctx, repoKey(env), env.Branch, sha)
		if err != nil {
			return nil, err
		}
		if known == nil {
			unknown = append(unknown, sha)
		} else {
			commits[i] = *known
		}
	}
	if len(unknown) == 0 {
		return commits, nil
	}
	oldest := slices.IndexFunc(line, func(c git.Commit) bool { return c.SHA == unknown[0] })
	traced, err := p.github.Trace(ctx, string(env.Repo), env.Branch, forGitHub(line[oldest:]), unknown)
	if err != nil {
		return nil, waitForGitHub(err)
	}
	for _, commit := range traced {
		commits[slices.Index(shas, commit.SHA)] = commit
		if commit.Origin == policy.Unverified {
			continue // GitHub may yet know
		}
		if err := p.Store.SaveProvenance(ctx, repoKey(env), env.Branch, commit); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

func forGitHub(line []git.Commit) []github.LineCommit {
	converted := make([]github.LineCommit, len(line))
	for i, c := range line {
		converted[i] = github.LineCommit{
			SHA: c.SHA, Subject: c.Subject, Message: c.Message, Parents: c.Parents,
			Author:    policy.Identity{Name: c.Author.Name, Email: c.Author.Email},
			Committer: policy.Identity{Name: c.Committer.Name, Email: c.Committer.Email},
		}
	}
	return converted
}

// rewrites makes each force push an entry of the range, with whoever pushed as its author.
func (p *Pipeline) rewrites(ctx context.Context, env *config.Environment, history *policy.Environment, young bool) ([]policy.Commit, error) {
	rewrites := slices.Clone(history.Rewrites)
	for i, rewrite := range rewrites {
		pushers, err := p.github.ForcePusher(ctx, string(env.Repo), env.Branch, rewrite.Lost)
		if err != nil {
			return nil, waitForGitHub(err)
		}
		if len(pushers) == 0 {
			if young && !history.HasAccepted(rewrite) {
				return nil, &delay{why: "Waiting for GitHub to say who rewrote the branch.", routine: true}
			}
			pushers = []policy.Identity{{Name: "an unknown pusher"}}
		}
		rewrites[i].Authors = pushers
	}
	return rewrites, nil
}

// pin ties each login in `people` to its numeric id, so that renaming an account does not shed its authorship.
func (p *Pipeline) pin(ctx context.Context, env *config.Environment, commits []policy.Commit) error {
	pinned, err := p.Store.Accounts(ctx)
	if err != nil {
		return err
	}
	seen := policy.Accounts{}
	for _, commit := range commits {
		for _, who := range slices.Concat(commit.Authors, commit.Mergers) {
			seen[strings.ToLower(who.Login)] = max(who.ID, seen[strings.ToLower(who.Login)])
		}
	}
	for _, person := range env.Rules.People {
		for _, login := range slices.DeleteFunc(slices.Clone(person.Logins), func(l string) bool { return pinned[l] != 0 }) {
			id, found, err := p.github.UserID(ctx, login)
			if err != nil {
				return waitForGitHub(err)
			}
			if !found {
				id = seen[login]
			}
			if id == 0 {
				p.log.Warn("GitHub does not know a login in people", "login", login)
			} else if err := p.Store.Pin(ctx, login, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// changed says whose paths differ from the settled commit's. With nothing to compare with, both do.
func (c checkout) changed(ctx context.Context, settled, commit string) (tools policy.Tools, err error) {
	everything := policy.Tools{Terraform: true, Ansible: true}
	if settled == "" {
		return everything, nil
	}
	if has, err := c.mirror.Has(ctx, settled); err != nil || !has {
		return everything, err
	}
	paths, err := c.mirror.Diff(ctx, settled, commit)
	tools.Terraform, tools.Ansible = c.watched.Scope(paths)
	return tools, err
}

func (c checkout) unwatched() []string {
	var paths []string
	for _, reference := range c.watched.Unwatched {
		paths = append(paths, fmt.Sprintf("%s (in %s)", reference.Path, reference.File))
	}
	return paths
}
