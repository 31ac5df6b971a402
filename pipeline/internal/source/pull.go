package source

import (
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

// Pull is an open pull request that has been fetched, with its base branch.
type Pull struct {
	Head   string
	base   string
	branch *Branch
	mirror *git.Mirror
}

// FetchPull fetches a pull request into the branch.
func (b *Branch) FetchPull(ctx context.Context, number int) (*Pull, error) {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	address, token, err := b.remote(ctx)
	if err != nil {
		return nil, err
	}
	p := &Pull{branch: b}
	if p.mirror, err = b.unmerged.open(ctx); err != nil {
		return nil, err
	}
	if p.base, err = p.mirror.Fetch(ctx, address, token, b.Name); err != nil {
		return nil, err
	}
	p.Head, err = p.mirror.FetchPull(ctx, address, token, number)
	return p, err
}

// MirrorDamaged reports whether a failure is the mirror's, which is then cloned again.
func (p *Pull) MirrorDamaged() bool { return p.mirror.Damaged() }

// Merge returns what merging the pull request would give, and whose paths that changes. If nobody's, the Checkout is nil.
func (p *Pull) Merge(ctx context.Context, env *catalog.Environment) (c *Checkout, changed policy.Tools, err error) {
	base := p.base
	merged, conflict := p.mirror.Merge(ctx, base, p.Head)
	if errors.Is(conflict, git.ErrConflict) { // its own files still say whether this environment should care
		merged = p.Head
		base, err = p.mirror.MergeBase(ctx, base, p.Head)
	} else {
		err = conflict
	}
	if err == nil {
		c, err = p.branch.source.checkout(ctx, p.mirror, p.linked(env.WatchSpec), env, merged)
	}
	if err != nil {
		return nil, changed, err
	}
	changed, err = c.changed(ctx, base, merged)
	switch {
	case err != nil, changed == policy.Tools{}:
	case conflict != nil:
		err = outcome.Failed(policy.Failure{
			Layer:   policy.LayerGitHub,
			Summary: "It conflicts with " + env.Branch + ".",
			Detail:  conflict.Error(),
		})
	default:
		return c, changed, nil
	}
	c.Close()
	return nil, changed, err
}

// NewRoots returns the template's roots that the pull request has, and that the branch lacks and lacked when they parted.
func (p *Pull) NewRoots(ctx context.Context, t *config.Template) ([]string, error) {
	added, err := p.rootsAt(ctx, p.Head, t)
	if err != nil {
		return nil, err
	}
	parting, err := p.mirror.MergeBase(ctx, p.base, p.Head)
	if err != nil {
		return nil, err
	}
	for _, commit := range slices.Compact([]string{parting, p.base}) {
		old, err := p.rootsAt(ctx, commit, t)
		if err != nil {
			return nil, err
		}
		added = slices.DeleteFunc(added, func(dir string) bool {
			_, found := slices.BinarySearch(old, dir)
			return found
		})
	}
	return added, nil
}

func (p *Pull) rootsAt(ctx context.Context, commit string, t *config.Template) ([]string, error) {
	tree, err := p.mirror.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tree.Close() }() // it was only read
	return Roots(tree, t)
}
