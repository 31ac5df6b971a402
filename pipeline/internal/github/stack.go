package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v66/github"
)

// Merging a layer of a stack lands all those below it. GitHub does not say whether each then has a commit of its own
// on the branch, or which of them a commit lists, so every way is allowed for.

type stack struct {
	Size     int `json:"size"`
	Position int `json:"position"` // from 1, at the bottom
	Base     struct {
		Ref string `json:"ref"`
	} `json:"base"`
}

// mostLayers ends a walk through branches whose names were used again.
const mostLayers = 100

// withLayers returns a pull request that the line's commit i lists, with its layers filled in.
func (t *tracer) withLayers(ctx context.Context, i, number int) (*pull, error) {
	p, err := t.pull(ctx, number)
	if err != nil || p.Stack == nil || t.layered[number] {
		return p, err
	}
	t.layered[number] = true
	for at := p; at.GetBase().GetRef() != t.branch && len(p.layers) < mostLayers; {
		below, err := t.layerBelow(ctx, i, at)
		if err != nil {
			return nil, err
		}
		p.lacksLayer = below == nil
		if below == nil || t.landedApart(below, p) {
			break
		}
		p.layers = append(p.layers, below)
		at = below
	}
	for at := p; at.Stack != nil && at.Stack.Position < at.Stack.Size && len(p.layers) < mostLayers; {
		above, err := t.nearest(ctx, at, github.PullRequestListOptions{Base: at.GetHead().GetRef()}, func(other *github.PullRequest) bool {
			return other.GetBase().GetRef() == at.GetHead().GetRef()
		})
		if err != nil {
			return nil, err
		}
		if above == nil || t.landedApart(above, p) {
			break
		}
		p.layers = append(p.layers, above)
		at = above
	}
	return p, nil
}

func (t *tracer) landedApart(layer, p *pull) bool {
	return t.onLine(layer.PullRequest) && layer.GetMergeCommitSHA() != p.GetMergeCommitSHA()
}

// layerBelow is nil if GitHub shows none.
func (t *tracer) layerBelow(ctx context.Context, i int, p *pull) (*pull, error) {
	isBelow := func(other *github.PullRequest) bool {
		return other.GetHead().GetRef() == p.GetBase().GetRef() && other.GetHead().GetRepo().GetID() == t.repo.id
	}
	for _, near := range []int{i, max(i-1, 0)} {
		if found := slices.IndexFunc(t.listed[near], isBelow); found >= 0 {
			return t.pull(ctx, t.listed[near][found].GetNumber())
		}
	}
	return t.nearest(ctx, p, github.PullRequestListOptions{Head: t.repo.owner + ":" + p.GetBase().GetRef()}, isBelow)
}

// nearest returns, of the merged pull requests that are wanted, the one that was merged closest in time to p, or nil.
func (t *tracer) nearest(
	ctx context.Context,
	p *pull,
	filter github.PullRequestListOptions,
	wanted func(*github.PullRequest) bool,
) (*pull, error) {
	filter.State = "closed"
	filter.PerPage = pageSize
	closed, _, err := t.repo.api.PullRequests.List(ctx, t.repo.owner, t.repo.name, &filter)
	if err != nil {
		return nil, needs(fmt.Sprintf("find the stack of pull request #%d", p.GetNumber()), readPulls, err)
	}
	merged := slices.DeleteFunc(closed, func(other *github.PullRequest) bool { return other.MergedAt == nil || !wanted(other) })
	if len(merged) == 0 {
		return nil, nil
	}
	apart := func(other *github.PullRequest) time.Duration { return other.MergedAt.Sub(p.GetMergedAt().Time).Abs() }
	return t.pull(ctx, slices.MinFunc(merged, func(a, b *github.PullRequest) int { return cmp.Compare(apart(a), apart(b)) }).GetNumber())
}

// commitsWithLayers is the most copies that rebasing the pull request can have made.
func (p *pull) commitsWithLayers() int {
	total := p.GetCommits()
	for _, layer := range p.layers {
		total += layer.GetCommits()
	}
	return total
}
