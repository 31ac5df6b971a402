package pipeline

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	sweepInterval  = 5 * time.Second
	choresInterval = 15 * time.Minute
)

// sweep does what falls due with time.
func (p *Pipeline) sweep(ctx context.Context) error {
	defer p.log.Debug("swept", "from", p.Now())
	err := p.node.update(ctx, func(p *Pipeline, tx *storage.Tx) error {
		if err := p.recoverRestored(ctx, tx); err != nil {
			return err
		}
		if err := p.recoverLapsed(ctx, tx); err != nil {
			return err
		}
		return p.expireOverdue(ctx, tx)
	})
	if err != nil {
		return err
	}
	nodes, err := p.Store.Nodes(ctx)
	if err != nil {
		return err
	}
	environments, err := p.Store.Environments(ctx)
	err = errors.Join(err, p.chores(ctx, environments), p.keepVouched(ctx))
	for _, history := range environments {
		env := p.Config.Environments[history.Name]
		if env == nil {
			continue
		}
		err = errors.Join(err, p.reportUnworked(ctx, history, nodes))
		// Tried on this copy first, since most of the time nothing is due and no transaction is needed.
		before := snapshot(history)
		policy.Gate{Rules: env.Rules, Env: history, Now: p.Now()}.Tick()
		if !bytes.Equal(before, snapshot(history)) {
			err = errors.Join(err, p.change(ctx, env.Name, (*change).tick))
		}
	}
	return err
}

// chores removes old files, and makes sure that each open run's card is still there: Slack tells nobody of a deletion.
func (p *Pipeline) chores(ctx context.Context, environments []*policy.Environment) (err error) {
	now := p.Now()
	if now.Before(p.nextChores) {
		return nil
	}
	for _, env := range environments {
		err = errors.Join(err, p.showAgain(ctx, env))
	}
	if err != nil { // the next sweep tries again
		return err
	}
	p.nextChores = now.Add(choresInterval)
	if p.Config.Retention > 0 {
		return p.Store.Prune(ctx, now.Add(-time.Duration(p.Config.Retention)))
	}
	return nil
}

// showAgain queues the messages that people may act on, which also takes them to a new channel.
func (p *Pipeline) showAgain(ctx context.Context, env *policy.Environment) error {
	run, err := p.Store.OpenRun(ctx, env.Name)
	if run != nil {
		err = p.Store.Enqueue(ctx, storage.ShowJob{Run: run.ID, Verify: true})
	}
	if env.Drift.Report != 0 && env.Drift.Condition != policy.Clean && p.Config.Environments[env.Name] != nil {
		err = errors.Join(err, p.Store.Enqueue(ctx, storage.ReportJob{Report: env.Drift.Report}))
	}
	return err
}

// recoverRestored deals with a database that was put back under running nodes, as a start would.
func (p *Pipeline) recoverRestored(ctx context.Context, tx *storage.Tx) error {
	if restoring, err := tx.Restoring(ctx); err != nil || !restoring {
		return err
	}
	tx.AfterCommit(func() {
		for _, b := range p.distinctBranches() {
			b.looked.Store(nil) // it may know nothing of the head
		}
	})
	return p.resume(ctx, tx)
}

func (c *change) tick() error {
	if c.p.Config.Environments[c.Env.Name] == nil { // a reload has just removed it
		return nil
	}
	due := c.Tick()
	if due.FreezeEnded {
		expired, err := c.last()
		if err != nil {
			return err
		}
		c.start(c.ReplanAfterFreeze(expired))
	}
	if due.Remind {
		return c.remind()
	}
	return nil
}

func (p *Pipeline) expireOverdue(ctx context.Context, tx *storage.Tx) error {
	environments, err := tx.Overdue(ctx, p.Now())
	for _, env := range environments {
		if err != nil {
			break
		}
		err = p.changeIn(ctx, tx, env, func(c *change) error {
			run, err := c.open()
			if err == nil {
				_, err = c.Expire(run)
			}
			return err
		})
	}
	return err
}

// recoverLapsed frees the environments of jobs that died. A preview starts again; an apply never does.
func (p *Pipeline) recoverLapsed(ctx context.Context, tx *storage.Tx) error {
	lapsed, err := tx.ExpiredLeases(ctx)
	if err != nil {
		return err
	}
	for _, lease := range lapsed {
		if _, alive := p.node.holding.Load(lease); alive {
			continue
		}
		if _, err := tx.ReleaseLease(ctx, lease); err != nil {
			return err
		}
		for _, step := range []func(*change) error{(*change).abandon, (*change).resumeWork} {
			if err := p.changeIn(ctx, tx, lease.Name, step); err != nil {
				return err
			}
		}
	}
	return nil
}
