package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// provenance explains the commits of a line that are wanted. Each answer is stored as it comes, so a try that GitHub
// cuts short is not wasted.
func (p *Pipeline) provenance(ctx context.Context, run *policy.Run, mirror *git.Mirror, line, wanted []git.Commit) ([]policy.Commit, error) {
	answers := map[string]*storage.Provenance{}
	var unknown []string
	for _, c := range wanted {
		known, err := p.Store.Provenance(ctx, run.Repo, run.Branch, c.SHA)
		if err != nil {
			return nil, err
		}
		if known != nil && serves(known, run) {
			answers[c.SHA] = known
		} else {
			unknown = append(unknown, c.SHA)
		}
	}
	repo := string(p.Config.Environments[run.Env].Repo)
	askedAt := p.Now()
	traced, traceErr := p.github.Trace(ctx, repo, run.Branch, forGitHub(line), unknown)
	for _, commit := range traced {
		answer := &storage.Provenance{Commit: commit}
		if commit.Origin == policy.Unverified || len(commit.Pulls) == 0 {
			answer.AskedAt = askedAt
		}
		answers[commit.SHA] = answer
		if err := p.Store.SaveProvenance(ctx, run.Repo, run.Branch, *answer); err != nil {
			return nil, err
		}
	}
	if traceErr != nil {
		return nil, waitForGitHub(traceErr)
	}
	commits := make([]policy.Commit, len(wanted))
	for i, c := range wanted {
		answer := answers[c.SHA]
		if !answer.FromGit {
			if err := p.addGitAuthors(ctx, repo, mirror, c, answer); err != nil {
				return nil, err
			}
			if err := p.Store.SaveProvenance(ctx, run.Repo, run.Branch, *answer); err != nil {
				return nil, err
			}
		}
		commits[i] = answer.Commit
	}
	return commits, nil
}

// serves reports whether an answer is good for the run. One that GitHub may yet improve has to be as new as the run,
// and an Unverified one has to have waited out GitHub's lag.
func serves(answer *storage.Provenance, run *policy.Run) bool {
	switch {
	case answer.AskedAt.IsZero():
		return true
	case answer.Origin == policy.Unverified:
		return answer.AskedAt.Sub(run.CreatedAt) >= githubLag
	default:
		return !answer.AskedAt.Before(run.CreatedAt)
	}
}

func (p *Pipeline) addGitAuthors(ctx context.Context, repo string, mirror *git.Mirror, c git.Commit, answer *storage.Provenance) (err error) {
	commits := []git.Commit{c}
	if c.Parents > 1 {
		brought, err := mirror.Brought(ctx, c.SHA)
		if err != nil {
			return err
		}
		commits = append(commits, brought...)
	}
	converted := forGitHub(commits)
	if err := p.github.AddGitAuthors(ctx, repo, &answer.Commit, converted[0], converted[1:]); err != nil {
		return waitForGitHub(err)
	}
	answer.FromGit = true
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
			} else if err := p.Store.PinAccount(ctx, login, id); err != nil {
				return err
			}
		}
	}
	return nil
}
