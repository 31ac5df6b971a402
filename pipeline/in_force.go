package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/storage"
)

// One configuration is in force for all the nodes of a database. A node with another stands by: it stores clicks and
// webhooks and finishes its applies, and leaves every decision and job to the others.

// occasion is why a node looks again at whether its configuration is in force.
type occasion int

const (
	readFile occasion = iota // at a start or a reload
	newRoots
	retrying // it has stood by since it read its file
	restored // the database has gone back, and with it what is in force
)

// Join enters this node among those that share the database. Call it before Run.
func (n *Node) Join(ctx context.Context) error {
	if err := n.db.Store.Join(ctx, n.describe(n.Pipeline())); err != nil {
		return err
	}
	if err := n.offer(ctx, readFile, nil, nil); err != nil {
		return errors.Join(err, n.db.Store.Leave(context.WithoutCancel(ctx), n.id))
	}
	return nil
}

// Reload gives the node another configuration, or changes nothing. Jobs that are running go on.
// The caller sees to it that what the node was opened with is the same: data_dir, workers, GitHub and the tokens.
func (n *Node) Reload(ctx context.Context, c *config.Config, secrets *config.Secrets) error {
	return n.offer(ctx, readFile, c, secrets)
}

// catchUp gives the node the environments of the roots that are stored now.
func (n *Node) catchUp(ctx context.Context) error { return n.offer(ctx, newRoots, nil, nil) }

// offer makes a configuration this node's, and puts it in force if it may. With c nil, it is the one that the node has.
func (n *Node) offer(ctx context.Context, why occasion, c *config.Config, secrets *config.Secrets) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	old := n.Pipeline()
	for {
		roots, err := n.db.Store.Roots(ctx)
		next := old
		switch {
		case err != nil:
		case c != nil:
			next, err = n.newPipeline(c.With(roots), secrets)
		case old.catalog.Behind(roots.Version):
			next, err = n.newPipeline(old.Config.With(roots), old.catalog.Secrets)
		case why == newRoots: // another job has seen to it
			return nil
		}
		if err == nil {
			err = n.db.Store.Update(ctx, func(tx *storage.Tx) error {
				return n.exchange(n.db.Under(ctx, tx, next.catalog), why, old, next)
			})
		}
		if !errors.Is(err, envtx.ErrBehind) {
			return err
		}
	}
}

// exchange puts next in the place of old.
func (n *Node) exchange(b envtx.Batch, why occasion, old, next *Pipeline) error {
	inForce, err := b.Store.InForce(b.Ctx)
	if err := errors.Join(err, inForce.Outdated()); err != nil {
		return err
	}
	if next.catalog.Behind(inForce.Roots) {
		return envtx.ErrBehind
	}
	self := n.describe(next)
	if why != readFile {
		if self.ReloadRefused, err = n.reloadRefused(b); err != nil {
			return err
		}
	}
	if err := b.Store.Rejoin(b.Ctx, self); err != nil {
		return err
	}
	wasAdmitted := inForce.Admits(old.catalog.Node)
	admitted := inForce.Admits(self)
	if why != newRoots || wasAdmitted {
		if admitted, err = b.Store.Offer(b.Ctx, self, wasAdmitted || why == restored); err != nil {
			return err
		}
	}
	b.Store.AfterCommit(func() {
		fresh := why == readFile && (n.starting || !sameTerms(old.catalog.Node, self))
		n.starting = false
		n.hopeful.Store(!admitted && (n.hopeful.Load() || fresh))
		if next != old {
			close(n.current.Swap(next).replaced)
		}
	})
	switch {
	case !admitted || n.chat == nil:
		return nil
	case why == newRoots:
		next.sweeper.nextChores = old.sweeper.nextChores
		return adopt(b, old.catalog, n.db.Now())
	default:
		return resume(b, n.db.Now())
	}
}

func sameTerms(a, b storage.Node) bool { return a.Rules == b.Rules && maps.Equal(a.Secrets, b.Secrets) }

func (n *Node) describe(p *Pipeline) storage.Node {
	self := p.catalog.Node
	self.ID = n.id
	self.Serves = n.chat != nil
	return self
}

func (n *Node) reloadRefused(b envtx.Batch) (time.Time, error) {
	nodes, err := b.Store.Nodes(b.Ctx)
	if i := slices.IndexFunc(nodes, func(other storage.Node) bool { return other.ID == n.id }); i >= 0 {
		return nodes[i].ReloadRefused, err
	}
	return time.Time{}, err
}

// heartbeat shows that the node is alive, and follows what is in force.
func (n *Node) heartbeat(ctx context.Context) error {
	if err := n.db.Store.Heartbeat(ctx, n.id); err != nil {
		return err
	}
	standing := n.db.Ready(ctx)
	if !errors.Is(standing, envtx.ErrStandingBy) {
		if standing == nil && n.stoodBy {
			n.db.Log.Info("no longer standing by")
			n.stoodBy = false
		}
		n.hopeful.CompareAndSwap(true, standing != nil)
		return standing
	}
	if !n.stoodBy {
		n.db.Log.Warn("standing by: the other nodes do the work", "why", standing)
		n.stoodBy = true
	}
	switch restoring, err := n.db.Store.Restoring(ctx); {
	case err != nil:
		return err
	case restoring:
		return n.offer(ctx, restored, nil, nil)
	case n.hopeful.Load() || n.chat == nil:
		return n.offer(ctx, retrying, nil, nil)
	default: // it was displaced, and never puts its rules back by itself
		return nil
	}
}

// mustStop reports a heartbeat's error that no later one can mend.
func mustStop(err error) bool {
	return errors.Is(err, storage.ErrDisagree) || errors.Is(err, storage.ErrOutdated)
}

func mayNotWork(err error) bool {
	return errors.Is(err, envtx.ErrStandingBy) || errors.Is(err, storage.ErrOutdated)
}

// unlessStandingBy is for a step that the other nodes take too.
func unlessStandingBy(db *envtx.DB, step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := db.Ready(ctx)
		if err == nil {
			err = step(ctx)
		}
		if mayNotWork(err) {
			return nil
		}
		return err
	}
}

// A node that stands by is given jobs like any other. It rests before it puts one back, so that it takes few.
const (
	restBeforePassing = 200 * time.Millisecond
	passAfter         = storage.RetryAfter(50 * time.Millisecond)
)

// passIfStandingBy leaves the job to another node, unless this one has what is in force.
func passIfStandingBy[J storage.Job](db *envtx.DB, work handler[J]) handler[J] {
	return func(ctx context.Context, job J) error {
		err := db.Ready(ctx)
		if err == nil {
			err = work(ctx, job)
		}
		if !mayNotWork(err) {
			return err
		}
		time.Sleep(restBeforePassing)
		return passAfter
	}
}
