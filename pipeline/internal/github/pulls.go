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
	Stack *stack `json:"stack"` // nil unless it is a layer of one

	commits []*github.RepositoryCommit
	pushers []*github.User // of those commits

	layers     []*pull // of its stack, which reached the branch in its commits and have none of their own there
	lacksLayer bool    // GitHub does not show one of those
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
			p, err = t.withLayers(ctx, i, short.GetNumber())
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
// must name it: merely counting back would let a squash of five commits cover the four pushes before it.
func (t *tracer) rebasedAcross(ctx context.Context, i int, short *github.PullRequest) (*pull, error) {
	end, onLine := t.position[short.GetMergeCommitSHA()]
	if !onLine || end < i || !t.straight(i, end) {
		return nil, nil
	}
	p, err := t.withLayers(ctx, i, short.GetNumber())
	if err != nil || end-i+1 > p.commitsWithLayers() {
		return nil, err
	}
	unbroken := true // each is asked about even so, as GitHub may lag for each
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
	var merged []*github.PullRequest
	for _, p := range listed {
		ours, err := t.mergedIntoBranch(ctx, p)
		if err != nil {
			return nil, err
		}
		if ours {
			merged = append(merged, p)
		}
	}
	t.listed[i] = merged
	return merged, nil
}

func (t *tracer) mergedIntoBranch(ctx context.Context, short *github.PullRequest) (bool, error) {
	switch {
	case short.MergedAt == nil || short.GetBase().GetRepo().GetID() != t.repo.id:
		return false, nil
	case short.GetBase().GetRef() == t.branch:
		return true, nil
	case !t.onLine(short):
		return false, nil
	}
	p, err := t.pull(ctx, short.GetNumber()) // an upper layer's base is the layer below it
	return err == nil && p.Stack != nil && p.Stack.Base.Ref == t.branch, err
}

func (t *tracer) onLine(p *github.PullRequest) bool {
	_, onLine := t.position[p.GetMergeCommitSHA()]
	return onLine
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
	p := &pull{}
	_, err := r.get(ctx, fmt.Sprint("pulls/", number), "", p)
	if err != nil {
		return nil, needs(fmt.Sprintf("read pull request #%d", number), readPulls, err)
	}
	p.commits, err = allPages(func(page *github.ListOptions) ([]*github.RepositoryCommit, *github.Response, error) {
		return r.api.PullRequests.ListCommits(ctx, r.owner, r.name, number, page)
	})
	if err != nil {
		return nil, needs(fmt.Sprintf("list the commits of pull request #%d", number), readPulls, err)
	}
	p.pushers, err = r.pushersOf(ctx, p)
	return p, err
}

// pushersOf returns who pushed a pull request's commits. Anyone can type another's address, but a push is authenticated.
func (r repository) pushersOf(ctx context.Context, p *pull) (pushers []*github.User, err error) {
	if p.GetHead().GetRepo().GetID() != r.id { // a fork's log is not ours to read
		return nil, nil
	}
	log := activity{repo: r, branch: p.GetHead().GetRef(), pagesLeft: 3}
	for n := 0; ; n++ {
		m, err := log.at(ctx, n)
		if m == nil {
			return pushers, err
		}
		own := slices.ContainsFunc(p.commits, func(c *github.RepositoryCommit) bool { return c.GetSHA() == m.After })
		if own && m.isPush() && exists(m.Actor) {
			pushers = append(pushers, m.Actor)
		}
	}
}
