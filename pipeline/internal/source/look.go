package source

import (
	"cmp"
	"context"
	"errors"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// ErrOvertaken makes Look start again: an older view of the branch must never replace a newer one.
var ErrOvertaken = errors.New("the environment moved on during the look")

// Observation is how the branch looks to one environment.
type Observation struct {
	Env    *catalog.Environment
	Before *policy.Environment // as it was stored before the fetch
	State  policy.BranchState
	Err    error // why State is not known

	watched *watch.Set
	whole   bool // no watched submodule is lacking
}

// remembered is what the last look found for an environment. The watched paths follow from the files at those paths,
// so both stand until a commit touches one.
type remembered struct {
	watched *watch.Set
	noticed policy.Version
}

// Look fetches the branch, and gives store the observations of the environments for which it may have changed.
// One look runs at a time.
func (b *Branch) Look(ctx context.Context, store func([]*Observation) error) error {
	b.looking.Lock()
	defer b.looking.Unlock()
	b.Forget()
	for {
		if err := b.lookOnce(ctx, store); !errors.Is(err, ErrOvertaken) {
			return err
		}
	}
}

func (b *Branch) lookOnce(ctx context.Context, store func([]*Observation) error) error {
	all, err := b.stored(ctx)
	if err != nil {
		return err
	}
	head, moved, unreadable := b.observe(ctx, all)
	if unreadable != nil {
		moved = all
		for _, o := range all {
			o.Err = unreadable
		}
	}
	if err := cmp.Or(store(moved), unreadable); err != nil {
		return err
	}
	b.source.Log.Debug("looked", "repo", b.Repo, "branch", b.Name, "head", head, "environments", len(moved))
	b.remember(head, moved)
	return nil
}

func (b *Branch) stored(ctx context.Context) (observations []*Observation, err error) {
	all, err := b.source.Store.Environments(ctx)
	stored := map[string]*policy.Environment{}
	for _, env := range all {
		stored[env.Name] = env
	}
	for _, env := range b.Environments {
		before := cmp.Or(stored[env.Name], &policy.Environment{Name: env.Name})
		before.Follow(env.RepoKey, env.Branch)
		observations = append(observations, &Observation{Env: env, Before: before})
	}
	return observations, err
}

func (b *Branch) observe(ctx context.Context, all []*Observation) (head string, moved []*Observation, err error) {
	mirror, head, err := b.fetch(ctx)
	if err != nil {
		return "", nil, err
	}
	touched, known := mirror.Touched(ctx, b.rememberedAt, head)
	for _, o := range all {
		last := b.remembered[o.Env.Name]
		// What is stored differs if another node has seen a head that this one never did.
		current := known && last.watched != nil && last.noticed == o.Before.Noticed && o.Before.BranchError == nil
		if !current || last.watched.ContainsAny(touched) {
			moved = append(moved, o)
		}
	}
	return head, moved, observeAll(ctx, mirror, b.linked(), head, moved)
}

func (b *Branch) remember(head string, observations []*Observation) {
	looked := &head
	for _, o := range observations {
		if o.Err == nil && o.whole {
			b.remembered[o.Env.Name] = remembered{o.watched, o.State.Version}
			continue
		}
		delete(b.remembered, o.Env.Name)
		if _, lasting := errors.AsType[absence](o.Err); o.Err != nil && !lasting {
			looked = nil // the next poll looks again
		}
	}
	b.rememberedAt = head
	b.looked.Store(looked)
}
