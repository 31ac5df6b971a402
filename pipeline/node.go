package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/storage"
)

// restAfter is when a node whose jobs have ended is taken to be idle.
const restAfter = 5 * time.Second

// Node is one running plangate: all that outlives a reload of the configuration.
type Node struct {
	id      string
	store   *storage.Store
	log     *slog.Logger
	metrics *metrics.Set
	github  *github.Client
	chat    Chat // nil on a worker
	current atomic.Pointer[Pipeline]

	repositories sync.Map // of *repository, by its mirror's folder
	holding      sync.Map // the environments whose lease a live job of this node has
	queuedTrials sync.Map // the TrialJobs that this node has queued and not seen done

	active       sync.RWMutex // read-locked by each job that has a lease
	stopping     atomic.Pointer[time.Time]
	drainedApply atomic.Bool
	shrink       *time.Timer // hands back what the last jobs took, which Go would keep for long
}

// New prepares a node. It makes no request and starts nothing. A worker has no chat: it only runs the tools of its queues.
func New(record Reader, secrets *config.Secrets, chat Chat, log *slog.Logger, set *metrics.Set) (*Node, error) {
	client, err := newGitHub(record.Config, secrets)
	if err != nil {
		return nil, err
	}
	client.CountFailuresIn(set)
	n := &Node{id: rand.Text(), store: record.Store, log: log, metrics: set, github: client, chat: chat}
	n.shrink = time.AfterFunc(restAfter, debug.FreeOSMemory)
	p, err := n.newPipeline(record, secrets)
	if err != nil {
		return nil, err
	}
	n.current.Store(p)
	return n, nil
}

// Pipeline returns the one that is in force.
func (n *Node) Pipeline() *Pipeline { return n.current.Load() }

// update is a transaction under the pipeline in force. A reload is a transaction too, so none sees two.
func (n *Node) update(ctx context.Context, change func(*Pipeline, *storage.Tx) error) error {
	return n.store.Update(ctx, func(tx *storage.Tx) error { return change(n.Pipeline(), tx) })
}

// Reload puts another configuration in force, or changes nothing. Jobs that are running go on.
// The caller sees to it that what the node was opened with is the same: data_dir, workers, GitHub and the tokens.
func (n *Node) Reload(ctx context.Context, c *config.Config, secrets *config.Secrets) error {
	next, err := n.newPipeline(Reader{Config: c, Store: n.store, Now: n.Pipeline().Now}, secrets)
	if err != nil {
		return err
	}
	return n.update(ctx, func(old *Pipeline, tx *storage.Tx) error {
		if err := tx.Rejoin(ctx, next.membership()); err != nil {
			return err
		}
		tx.AfterCommit(func() {
			n.current.Store(next)
			close(old.replaced)
		})
		return next.resume(ctx, tx)
	})
}

// Run works until ctx ends, and then drains.
func (n *Node) Run(ctx context.Context) (err error) {
	lasting, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	defer func() { err = errors.Join(err, n.store.Leave(context.WithoutCancel(ctx), n.id)) }()
	if err := n.update(lasting, func(p *Pipeline, tx *storage.Tx) error { return p.resume(lasting, tx) }); err != nil {
		return err
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	loops.Go(func() {
		for n.chat != nil && ctx.Err() == nil {
			n.Pipeline().watch(ctx)
		}
	})
	loops.Go(func() {
		n.Pipeline().every(lasting, sweepInterval, "heartbeat", func(ctx context.Context) error {
			err := n.store.Heartbeat(ctx, n.id)
			if errors.Is(err, storage.ErrDisagree) { // it was taken for dead, and the others have moved on
				stop(err)
			}
			return err
		})
	})
	loops.Go(func() {
		<-ctx.Done()
		n.drain(lasting)
		finish()
	})
	err = n.workers().Run(lasting)
	if cause := context.Cause(ctx); errors.Is(cause, storage.ErrDisagree) {
		return errors.Join(cause, err)
	}
	return err
}

func (n *Node) workers() *storage.Workers {
	p := n.Pipeline()
	workers := n.store.Workers(storage.WorkerOptions{Node: n.id, Tools: p.Config.Workers, Queues: p.secrets.Queues, Control: n.chat != nil})
	storage.Handle(workers, inForce(n, (*Pipeline).work))
	storage.Handle(workers, inForce(n, (*Pipeline).try))
	if n.chat != nil {
		storage.Handle(workers, inForce(n, (*Pipeline).pollHinted))
		storage.Handle(workers, inForce(n, (*Pipeline).comment))
		storage.Handle(workers, inForce(n, (*Pipeline).decide))
		storage.Handle(workers, inForce(n, (*Pipeline).obey))
		storage.Handle(workers, n.chat.Show)
		storage.Handle(workers, n.chat.ShowReport)
		storage.Handle(workers, n.chat.Announce)
		storage.Handle(workers, n.chat.Answer)
	}
	return workers
}

// inForce gives each job the pipeline that is in force when it starts.
func inForce[J storage.Job](n *Node, handler func(*Pipeline, context.Context, J) error) func(context.Context, J) error {
	return func(ctx context.Context, job J) error { return handler(n.Pipeline(), ctx, job) }
}
