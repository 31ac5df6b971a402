package source

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// ErrOvertaken makes Look start again: an older view of the branch must never replace a newer one.
var ErrOvertaken = errors.New("the environment moved on during the look")

// Observation is how the branch looks to one environment.
type Observation struct {
	Env      *catalog.Environment
	Before   *policy.Environment // as it was stored before the fetch
	State    policy.BranchState
	Err      error  // why State is not known
	AbsentAt string // the head, if that is because the branch has never had its root

	watched *watch.Set
	whole   bool // no watched submodule is lacking
}

// isStored reports an observation that tells nothing new, as most do after a start.
func (o *Observation) isStored() bool {
	s := o.State
	return o.Err == nil && o.Before.BranchError == nil && !s.Rewritten && s.Resumes == nil &&
		s.Version == o.Before.Noticed && slices.Equal(s.Watched, o.Before.Watched)
}

// memory is what a branch knows of one of its environments.
type memory struct {
	env    *catalog.Environment
	stored *policy.Environment

	// These are what the last look found. The watched paths follow from the files at those paths,
	// so both stand until a commit touches one.
	watched *watch.Set
	noticed policy.Version
}

func newMemory(env *catalog.Environment) *memory {
	return &memory{env: env, stored: &policy.Environment{Name: env.Name, Repo: env.RepoKey, Branch: env.Branch}}
}

// Look fetches the branch, and gives store the observations of the environments for which it may have changed.
// One look runs at a time. If the templates have other roots now, it returns a *NewRoots instead.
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
	if err := b.readStored(ctx); err != nil {
		return err
	}
	head, moved, unreadable := b.observe(ctx)
	if _, found := errors.AsType[*NewRoots](unreadable); found {
		return unreadable
	}
	if unreadable != nil {
		moved = nil
		for _, env := range b.Environments {
			moved = append(moved, &Observation{Env: env, Before: b.memories[env.Name].stored, Err: unreadable})
		}
	}
	if err := cmp.Or(store(slices.DeleteFunc(slices.Clone(moved), (*Observation).isStored)), unreadable); err != nil {
		return err
	}
	b.source.Log.Debug("looked", "repo", b.Repo, "branch", b.Name, "head", head, "environments", len(moved))
	b.remember(head, moved)
	return nil
}

// readStored reads only the environments that have changed since the last look.
func (b *Branch) readStored(ctx context.Context) error {
	changed, revision, err := b.source.Store.Changed(ctx, b.revision)
	if err != nil {
		return err
	}
	b.revision = revision
	for _, env := range changed {
		if m := b.memories[env.Name]; m != nil {
			env.Follow(m.env.RepoKey, m.env.Branch)
			m.stored = env
		}
	}
	return nil
}

func (b *Branch) observe(ctx context.Context) (head string, moved []*Observation, err error) {
	mirror, head, err := b.fetch(ctx)
	if err != nil {
		return "", nil, err
	}
	touched, known := mirror.Touched(ctx, b.rememberedAt, head)
	if err := b.survey(ctx, mirror, head, touched, known); err != nil {
		return "", nil, err
	}
	for _, env := range b.Environments {
		m := b.memories[env.Name]
		// What is stored differs if another node has seen a head that this one never did.
		current := known && m.watched != nil && m.noticed == m.stored.Noticed && m.stored.BranchError == nil
		if !current || m.watched.ContainsAny(touched) {
			moved = append(moved, &Observation{Env: env, Before: m.stored})
		}
	}
	return head, moved, observeAll(ctx, mirror, b.linked(), head, moved)
}

func (b *Branch) remember(head string, observations []*Observation) {
	looked := &head
	for _, o := range observations {
		m := b.memories[o.Env.Name]
		if o.Err == nil && o.whole {
			m.watched = o.watched
			m.noticed = o.State.Version
			continue
		}
		m.watched = nil
		if _, lasting := errors.AsType[absence](o.Err); o.Err != nil && !lasting {
			looked = nil // the next poll looks again
		}
	}
	b.rememberedAt = head
	b.looked.Store(looked)
}
