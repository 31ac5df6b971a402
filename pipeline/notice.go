package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// patience is how long a branch may be unreadable before its channel is told, so that a blip makes no noise.
const patience = 5 * time.Minute

var errOvertaken = errors.New("the environment moved on during the look")

// notice fetches a branch and starts a run for each environment that changed (G1, G3).
// It is safe to repeat, which is why a push that is both polled and delivered counts once.
func (p *Pipeline) notice(ctx context.Context, b *branch) error {
	b.looking.Lock()
	defer b.looking.Unlock()
	b.looked.Store(nil)
	for {
		if err := p.look(ctx, b); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// observation is one environment's part of a look.
type observation struct {
	env      *config.Environment
	before   *policy.Environment
	watched  *watch.Set
	sighting policy.BranchState
	trouble  error
}

// remembered is what the last look found for an environment. The watched paths follow from the files at those paths,
// so both stand until a commit touches one.
type remembered struct {
	watched *watch.Set
	noticed policy.Version
}

// look reads the environments before it fetches, and stores nothing if they have moved since.
// So an older view of the branch can never replace a newer one.
func (p *Pipeline) look(ctx context.Context, b *branch) error {
	observations, err := p.observations(ctx, b)
	if err != nil {
		return err
	}
	head, moved, unreadable := p.observe(ctx, b, observations)
	if unreadable != nil {
		moved = observations
	}
	err = p.node.update(ctx, func(inForce *Pipeline, tx *storage.Tx) error {
		if inForce != p { // it looks for itself
			return nil
		}
		for _, o := range moved {
			o.trouble = cmp.Or(unreadable, o.trouble)
			if err := p.changeIn(ctx, tx, o.env.Name, o.apply); err != nil {
				return err
			}
		}
		return nil
	})
	if err = cmp.Or(err, unreadable); err != nil {
		return err
	}
	p.log.Debug("looked", "repo", b.repo, "branch", b.name, "head", head, "environments", len(moved))
	b.remember(head, moved)
	return nil
}

func (p *Pipeline) observations(ctx context.Context, b *branch) ([]*observation, error) {
	all, err := p.Store.Environments(ctx)
	stored := map[string]*policy.Environment{}
	for _, env := range all {
		stored[env.Name] = env
	}
	observations := make([]*observation, len(b.environments))
	for i, env := range b.environments {
		before := cmp.Or(stored[env.Name], &policy.Environment{Name: env.Name})
		before.Follow(repoKey(env), env.Branch)
		observations[i] = &observation{env: env, before: before}
	}
	return observations, err
}

// observe fetches the branch, and returns the observations of the environments for which it may have changed.
func (p *Pipeline) observe(ctx context.Context, b *branch, all []*observation) (head string, moved []*observation, err error) {
	mirror, head, err := p.fetch(ctx, b)
	if err != nil {
		return "", nil, err
	}
	touched, known := mirror.Touched(ctx, b.rememberedAt, head)
	for _, o := range all {
		// What is stored differs if another node has seen a head that this one never did.
		last := b.remembered[o.env.Name]
		if !known || last.watched == nil || last.noticed != o.before.Noticed || o.before.BranchError != nil || last.watched.ContainsAny(touched) {
			moved = append(moved, o)
		}
	}
	return head, moved, p.sightAll(ctx, mirror, head, moved)
}

func (b *branch) remember(head string, observations []*observation) {
	looked := &head
	for _, o := range observations {
		if b.remembered[o.env.Name] = (remembered{o.watched, o.sighting.Version}); o.trouble == nil {
			continue
		}
		delete(b.remembered, o.env.Name)
		if _, lasting := errors.AsType[absence](o.trouble); !lasting {
			looked = nil // the next poll looks again
		}
	}
	b.rememberedAt = head
	b.looked.Store(looked)
}

func (o *observation) apply(c *change) error {
	if err := c.noteTrouble(o); err != nil || o.trouble != nil {
		return err
	}
	c.Env.Follow(repoKey(o.env), o.env.Branch)
	if c.Env.Noticed != o.before.Noticed || c.Env.Settled != o.before.Settled {
		return errOvertaken
	}
	cause, changed := c.Env.Notice(o.sighting)
	if !changed {
		return nil
	}
	note := policy.Short(c.Env.Noticed.Commit) + " is newer, and has a card of its own."
	if cause != policy.CodeChanged || o.sighting.Resumes != nil {
		note = "The environment's settings changed, so it has a new card."
	}
	return c.replace(cause, note)
}

// replace starts a run in place of the open one or, if that is applying, as soon as it has ended.
func (c *change) replace(cause policy.Cause, note string) error {
	open, err := c.open()
	switch {
	case err != nil:
		return err
	case open != nil && open.State == policy.Applying:
		c.Env.NextRunCause = cause
		return nil
	case open != nil:
		err = c.Supersede(open, note)
	}
	return c.follow(c.Start(cause, ""), err)
}

// noteTrouble tells the channel once that the branch cannot be read, and once that it can again.
func (c *change) noteTrouble(o *observation) error {
	trouble := c.Env.BranchError
	if o.trouble == nil {
		if c.Env.BranchError = nil; trouble == nil || !trouble.Announced {
			return nil
		}
		return c.announce(storage.Event{Text: fmt.Sprintf("%s can be read again, and nothing was missed.", o.env.Repo)})
	}
	if trouble == nil {
		trouble = &policy.BranchError{Since: c.Now}
	}
	c.Env.BranchError, trouble.Text = trouble, c.p.mask.String(o.trouble.Error())
	urgent := o.before.Noticed.Commit == "" || errors.Is(o.trouble, git.ErrNoBranch)
	if trouble.Announced || !urgent && c.Now.Sub(trouble.Since) < patience {
		return nil
	}
	trouble.Announced = true
	return c.announce(storage.Event{Text: fmt.Sprintf(
		"GitHub: I cannot read branch %s of %s, so nothing is planned or applied. I keep trying.\n%s", o.env.Branch, o.env.Repo, trouble.Text)})
}
