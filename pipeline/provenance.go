package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
)

// provenance asks GitHub only about the commits that it has not explained before.
func (p *Pipeline) provenance(ctx context.Context, env *config.Environment, mirror *git.Mirror, line []git.Commit, shas []string) ([]policy.Commit, error) {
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
		if err := p.addBrought(ctx, env, mirror, line, &commit); err != nil {
			return nil, err
		}
		commits[slices.Index(shas, commit.SHA)] = commit
		if commit.Origin == policy.Unverified || len(commit.Pulls) == 0 {
			continue // GitHub may yet know more
		}
		if err := p.Store.SaveProvenance(ctx, repoKey(env), env.Branch, commit); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

func (p *Pipeline) addBrought(ctx context.Context, env *config.Environment, mirror *git.Mirror, line []git.Commit, commit *policy.Commit) error {
	if commit.Origin == policy.Merged || !slices.ContainsFunc(line, func(c git.Commit) bool { return c.SHA == commit.SHA && c.Parents > 1 }) {
		return nil
	}
	brought, err := mirror.Brought(ctx, commit.SHA)
	if err != nil {
		return err
	}
	if err := p.github.AddAuthors(ctx, string(env.Repo), commit, forGitHub(brought)); err != nil {
		return waitForGitHub(err)
	}
	return nil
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
