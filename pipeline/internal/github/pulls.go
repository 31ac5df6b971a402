package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v66/github"
)

// pull is a pull request in full, with as many of its commits as GitHub will list.
type pull struct {
	*github.PullRequest
	commits []*github.RepositoryCommit
}

// pullsOf finds the pull requests that put the line's commit i on the branch: those that end at it or,
// failing that, those rebased across it. unplaced is the number of one that might have, but does not say.
func (t *tracer) pullsOf(ctx context.Context, i int) (pulls []*pull, unplaced int, err error) {
	listed, err := t.mergedPulls(ctx, i)
	if err != nil {
		return nil, 0, err
	}
	endsHere := func(p *github.PullRequest) bool { return p.GetMergeCommitSHA() == t.line[i].SHA }
	anyEndsHere := slices.ContainsFunc(listed, endsHere)
	for _, short := range listed {
		var p *pull
		switch {
		case short.GetMergeCommitSHA() == "":
			unplaced = short.GetNumber()
		case endsHere(short):
			p, err = t.pull(ctx, short.GetNumber())
		case !anyEndsHere:
			p, err = t.rebasedAcross(ctx, i, short)
		}
		if err != nil {
			return nil, 0, err
		}
		if p != nil {
			pulls = append(pulls, p)
		}
	}
	return pulls, unplaced, nil
}

// rebasedAcross returns the pull request if commit i is one of its rebased copies. Each commit from there to its end
// must name it: merely counting back would let a squash of five commits vouch for the four pushes before it.
func (t *tracer) rebasedAcross(ctx context.Context, i int, short *github.PullRequest) (*pull, error) {
	end, onLine := t.position[short.GetMergeCommitSHA()]
	if !onLine || end < i || !t.straight(i, end) {
		return nil, nil
	}
	p, err := t.pull(ctx, short.GetNumber())
	if err != nil || end-i+1 > p.GetCommits() {
		return nil, err
	}
	unbroken := true
	for j := i + 1; j <= end; j++ {
		listed, err := t.mergedPulls(ctx, j)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(listed, func(other *github.PullRequest) bool { return other.GetNumber() == p.GetNumber() }) {
			unbroken = false
		}
	}
	if !unbroken {
		return nil, nil
	}
	return p, nil
}

// mergedPulls lists the pull requests that GitHub associates with commit i and that were merged into our branch.
func (t *tracer) mergedPulls(ctx context.Context, i int) ([]*github.PullRequest, error) {
	if listed, ok := t.listed[i]; ok {
		return listed, nil
	}
	sha := t.line[i].SHA
	listed, err := allPages(func(page *github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return t.repo.api.PullRequests.ListPullRequestsWithCommit(ctx, t.repo.owner, t.repo.name, sha, page)
	})
	if err != nil {
		return nil, needs("list the pull requests of commit "+sha, readPulls, err)
	}
	t.listed[i] = slices.DeleteFunc(listed, func(p *github.PullRequest) bool {
		return p.MergedAt == nil || p.GetBase().GetRef() != t.branch || p.GetBase().GetRepo().GetID() != t.repo.id
	})
	return t.listed[i], nil
}

func (t *tracer) pull(ctx context.Context, number int) (*pull, error) {
	if p, ok := t.pulls[number]; ok {
		return p, nil
	}
	p, err := t.repo.readPull(ctx, number)
	if err == nil {
		t.pulls[number] = p
	}
	return p, err
}

func (r repository) readPull(ctx context.Context, number int) (*pull, error) {
	full, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return nil, needs(fmt.Sprintf("read pull request #%d", number), readPulls, err)
	}
	commits, err := allPages(func(page *github.ListOptions) ([]*github.RepositoryCommit, *github.Response, error) {
		return r.api.PullRequests.ListCommits(ctx, r.owner, r.name, number, page)
	})
	if err != nil {
		return nil, needs(fmt.Sprintf("list the commits of pull request #%d", number), readPulls, err)
	}
	return &pull{PullRequest: full, commits: commits}, nil
}
