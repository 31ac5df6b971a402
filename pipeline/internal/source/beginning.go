package source

import (
	"cmp"
	"context"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// beginnings finds where the history begins for environments that have had no run, on a branch that was looked at before.
// What came after that earlier look is no first sight.
type beginnings struct {
	mirror *git.Mirror
	head   string
	trees  map[string]*git.Tree // nil for a commit that is lost
}

// of returns nil for a first sight at the head.
func (b *beginnings) of(ctx context.Context, o *Observation) (*policy.FormerBranch, error) {
	baseline := o.Before.AbsentAt
	if o.Env.Origin != nil {
		baseline = cmp.Or(o.Env.Origin.Baseline, baseline)
	}
	if o.Before.First != "" || baseline == "" || baseline == b.head {
		return nil, nil
	}
	appeared := &policy.FormerBranch{First: baseline, FirstHead: baseline, Noticed: baseline, Appeared: true}
	tree, err := b.tree(ctx, baseline)
	if tree == nil {
		return appeared, err
	}
	watched, err := watch.Resolve(tree, o.Env.WatchSpec)
	if err != nil || len(watched.Missing) > 0 {
		return appeared, ctx.Err()
	}
	newest, err := b.mirror.Newest(ctx, baseline, []func([]string) bool{watched.ContainsAny})
	if err != nil || newest[0] == "" {
		return appeared, err
	}
	return &policy.FormerBranch{First: newest[0], FirstHead: baseline, Noticed: newest[0]}, nil
}

func (b *beginnings) tree(ctx context.Context, commit string) (*git.Tree, error) {
	if tree, read := b.trees[commit]; read {
		return tree, nil
	}
	var tree *git.Tree
	has, err := b.mirror.Has(ctx, commit)
	if has {
		tree, err = b.mirror.Tree(ctx, commit)
	}
	b.trees[commit] = tree
	return tree, err
}

func (b *beginnings) close() {
	for _, tree := range b.trees {
		if tree != nil {
			_ = tree.Close() // it was only read
		}
	}
}
