package source

import (
	"context"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// provenance explains the commits of a line that are wanted. Each answer is stored as it comes, so a try that GitHub
// cuts short is not wasted.
func (c *Checkout) provenance(ctx context.Context, run *policy.Run, line, wanted []git.Commit) ([]policy.Commit, error) {
	answers := map[string]*storage.Provenance{}
	var unknown []string
	for _, commit := range wanted {
		known, err := c.source.Store.Provenance(ctx, run.Repo, run.Branch, commit.SHA)
		if err != nil {
			return nil, err
		}
		if known != nil && serves(known, run) {
			answers[commit.SHA] = known
		} else {
			unknown = append(unknown, commit.SHA)
		}
	}
	askedAt := c.source.Now()
	traced, traceErr := c.source.GitHub.Trace(ctx, string(c.env.Repo), run.Branch, forGitHub(line), unknown)
	for _, commit := range traced {
		answer := &storage.Provenance{Commit: commit}
		if commit.Origin == policy.Unverified || len(commit.Pulls) == 0 {
			answer.AskedAt = askedAt
		}
		answers[commit.SHA] = answer
		if err := c.source.Store.SaveProvenance(ctx, run.Repo, run.Branch, *answer); err != nil {
			return nil, err
		}
	}
	if traceErr != nil {
		return nil, WaitForGitHub(traceErr)
	}
	commits := make([]policy.Commit, len(wanted))
	for i, commit := range wanted {
		answer := answers[commit.SHA]
		if !answer.FromGit {
			if err := c.addGitAuthors(ctx, commit, answer); err != nil {
				return nil, err
			}
			if err := c.source.Store.SaveProvenance(ctx, run.Repo, run.Branch, *answer); err != nil {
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

func (c *Checkout) addGitAuthors(ctx context.Context, commit git.Commit, answer *storage.Provenance) error {
	commits := []git.Commit{commit}
	if commit.Parents > 1 {
		brought, err := c.mirror.Brought(ctx, commit.SHA)
		if err != nil {
			return err
		}
		commits = append(commits, brought...)
	}
	converted := forGitHub(commits)
	if err := c.source.GitHub.AddGitAuthors(ctx, string(c.env.Repo), &answer.Commit, converted[0], converted[1:]); err != nil {
		return WaitForGitHub(err)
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
func (c *Checkout) rewrites(ctx context.Context, history *policy.Environment, young bool) ([]policy.Commit, error) {
	rewrites := slices.Clone(history.Rewrites)
	for i, rewrite := range rewrites {
		pushers, err := c.source.GitHub.ForcePusher(ctx, string(c.env.Repo), c.env.Branch, rewrite.Lost)
		if err != nil {
			return nil, WaitForGitHub(err)
		}
		if len(pushers) == 0 {
			if young && !history.HasAccepted(rewrite) {
				return nil, outcome.Soon("Waiting for GitHub to say who rewrote the branch.")
			}
			pushers = []policy.Identity{{Name: "an unknown pusher"}}
		}
		rewrites[i].Authors = pushers
	}
	return rewrites, nil
}
