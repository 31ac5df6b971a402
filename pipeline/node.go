package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/storage"
)

// lastWords is how long a stopping node waits for Slack to take the results of the applies that it drained.
const lastWords = 5 * time.Second

// Node is one running plangate: all that outlives a reload of the configuration.
type Node struct {
	id      string
	db      *envtx.DB
	source  *source.Source
	leases  *lease.Keeper
	chat    Chat // nil on a worker
	current atomic.Pointer[Pipeline]

	changing sync.Mutex // held while current may be replaced; guards starting
	starting bool
	hopeful  atomic.Bool // what it read has yet to be in force
	stoodBy  bool        // the heartbeat's alone

	queuedPreviews sync.Map    // the jobs for pull requests that this node has queued and not seen done
	drainedApply   atomic.Bool // an apply has ended since the node was told to stop
}

// New prepares a node. It makes no request and starts nothing. A worker has no chat: it only runs the tools of its queues.
func New(r Reader, secrets *config.Secrets, chat Chat, log *slog.Logger, set *metrics.Set) (*Node, error) {
	client, err := source.NewGitHub(r.Config, secrets)
	if err != nil {
		return nil, err
	}
	client.CountFailuresIn(set)
	n := &Node{id: rand.Text(), chat: chat, starting: true}
	n.db = &envtx.DB{Store: r.Store, Log: log, Metrics: set, Now: r.Now, InForce: func() *catalog.Catalog { return n.Pipeline().catalog }}
	n.db.CatchUp = n.catchUp
	n.source = &source.Source{Surveys: chat != nil, GitHub: client, Store: r.Store, Log: log, Metrics: set, Now: r.Now}
	n.leases = &lease.Keeper{DB: n.db, Node: n.id}
	p, err := n.newPipeline(r.Config, secrets)
	n.current.Store(p)
	return n, err
}

// Pipeline returns the one that is in force.
func (n *Node) Pipeline() *Pipeline { return n.current.Load() }

// ReloadRefused makes it known, to the other nodes and to `plangate status`, that the file is not what is in force.
func (n *Node) ReloadRefused(ctx context.Context) error {
	return n.db.Store.NoteRefusedReload(ctx, n.id, n.db.Now())
}

// Run works until ctx ends, and then drains.
func (n *Node) Run(ctx context.Context) (err error) {
	lasting, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	defer func() { err = errors.Join(err, n.db.Store.Leave(context.WithoutCancel(ctx), n.id)) }()
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	first := n.Pipeline()
	first.tidyCaches() // before any job, as it passes over the environments that have one
	loops.Go(func() { n.keepCachesTidy(ctx, first) })
	loops.Go(func() {
		for n.chat != nil && ctx.Err() == nil {
			n.Pipeline().watch(ctx)
		}
	})
	loops.Go(func() {
		periodic.Every(lasting, sweepInterval, n.db.Warn("heartbeat"), func(ctx context.Context) error {
			err := n.heartbeat(ctx)
			if mustStop(err) {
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
	if cause := context.Cause(ctx); mustStop(cause) {
		return errors.Join(cause, err)
	}
	return err
}

// drain lets nothing new start, and returns when the jobs that use tools have ended. A running apply has `drain`
// to finish; all else is stopped at once. Meanwhile clicks still work, so it can be cancelled.
func (n *Node) drain(ctx context.Context) {
	n.db.Log.Info("stopping", "drain", time.Duration(n.Pipeline().Config.Drain))
	n.leases.Drain()
	if !n.drainedApply.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	periodic.Every(ctx, 50*time.Millisecond, n.db.Warn("draining"), func(ctx context.Context) error {
		unsent, err := n.db.Store.Unsent(ctx)
		if unsent == 0 && err == nil {
			cancel()
		}
		return err
	})
}

// workers says which use case takes each kind of job.
func (n *Node) workers() *storage.Workers {
	c := n.db.InForce()
	w := n.db.Store.Workers(storage.WorkerOptions{Node: n.id, Tools: c.Config.Workers, Queues: c.Secrets.Queues, Control: n.chat != nil})
	handle(n, w, func(p *Pipeline) handler[storage.WorkJob] { return p.worker.work })
	handle(n, w, func(p *Pipeline) handler[storage.PullPreviewJob] { return p.pulls.preview })
	if n.chat != nil {
		handle(n, w, func(p *Pipeline) handler[storage.NoticeJob] { return p.poller.pollHinted })
		handle(n, w, func(p *Pipeline) handler[storage.PullRootsJob] { return p.pulls.previewRoots })
		handle(n, w, func(p *Pipeline) handler[storage.CommentJob] { return p.pulls.comment })
		handle(n, w, func(p *Pipeline) handler[storage.ClickJob] { return p.decide })
		handle(n, w, func(p *Pipeline) handler[storage.ApproveAllJob] { return p.approveAll })
		handle(n, w, func(p *Pipeline) handler[storage.MergeJob] { return p.merger.advance })
		handle(n, w, func(p *Pipeline) handler[storage.CommandJob] { return p.runCommand })
		storage.Handle(w, passIfStandingBy(n.db, n.chat.Show))
		storage.Handle(w, passIfStandingBy(n.db, n.chat.ShowMerge))
		storage.Handle(w, passIfStandingBy(n.db, n.chat.ShowMergeThread))
		storage.Handle(w, passIfStandingBy(n.db, n.chat.ShowReport))
		storage.Handle(w, passIfStandingBy(n.db, n.chat.Announce))
		storage.Handle(w, passIfStandingBy(n.db, n.chat.Answer))
	}
	return w
}

type handler[J storage.Job] func(context.Context, J) error

// handle gives each job to the pipeline that is in force when it starts. It keeps secrets out of the log and
// the job's row, where an error ends up.
func handle[J storage.Job](n *Node, w *storage.Workers, useCase func(*Pipeline) handler[J]) {
	storage.Handle(w, passIfStandingBy(n.db, func(ctx context.Context, job J) error {
		p := n.Pipeline()
		err := useCase(p)(ctx, job)
		if _, retry := errors.AsType[storage.RetryAfter](err); err == nil || retry || mayNotWork(err) {
			return err
		}
		return errors.New(p.catalog.Mask.String(err.Error()))
	}))
}
