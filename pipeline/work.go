package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const heartbeat = 500 * time.Millisecond

var errRunEnded = errors.New("the run has ended")

// cancellation is a person's request to stop an apply.
type cancellation struct{ by string }

func (c cancellation) Error() string { return "cancelled by " + c.by }

// delay is something that cannot be judged yet. The run stays as it is, says why, and is tried again.
type delay struct {
	why     string
	after   time.Duration
	routine bool // not worth a word unless it lasts
}

func (d *delay) Error() string { return d.why }

func waitForGitHub(err error) error {
	d := &delay{why: "GitHub cannot be asked, so the gate stays shut. I keep trying. " + err.Error()}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		d.after = limit.RetryAfter
	}
	return d
}

// work does the next thing that an environment needs from its tools.
func (p *Pipeline) work(ctx context.Context, job storage.WorkJob) error {
	env := p.Config.Environments[job.Env]
	if env == nil || !p.works(env) { // if its queue was changed, it has been queued there too
		return nil
	}
	if restoring, err := p.Store.Restoring(ctx); err != nil {
		return err
	} else if restoring { // a serving node has yet to end the runs of the copy
		return storage.RetryAfter(time.Second)
	}
	return p.masked(p.withLease(ctx, env.Name, func(lease storage.Lease) error {
		history, err := p.Store.Environment(ctx, env.Name)
		if err != nil {
			return err
		}
		run, err := p.Store.OpenRun(ctx, env.Name)
		switch {
		case err != nil:
		case history.UninspectedRun != 0:
			attended, stop := p.attend(ctx, lease, p.node.shuttingDown)
			if err = p.aftermath(attended, env, history); attended.Err() != nil {
				err = nil // it is queued again
			}
			stop()
		case run != nil && run.NeedsWork():
			err = p.advance(ctx, env, run, lease)
		case run != nil && run.State == policy.Applying: // the lease was free, so nobody is applying it
			err = p.change(ctx, env.Name, (*change).abandon)
		default:
			err = p.checkDrift(ctx, env, lease)
		}
		if err != nil {
			return err
		}
		return p.change(ctx, env.Name, (*change).resumeWork)
	}))
}

// resumeWork queues whatever the environment still needs, such as a drift check that gave way.
func (c *change) resumeWork() error {
	switch run, err := c.open(); {
	case err != nil:
		return err
	case c.Env.UninspectedRun != 0, run != nil && (run.State == policy.Approved || run.State == policy.Applying):
		return c.queueWork(storage.Applying)
	case run != nil && run.State == policy.Planning:
		return c.queueWork(storage.Planning)
	case c.Env.Drift.Pending:
		return c.queueWork(storage.Checking)
	default:
		return nil
	}
}

func (c *change) queueWork(urgency storage.Urgency) error {
	env := c.p.Config.Environments[c.Env.Name]
	if env == nil {
		return nil
	}
	return c.tx.Enqueue(c.ctx, storage.WorkJob{Env: env.Name, Queue: string(env.Queue), Urgency: urgency})
}

// withLease runs step unless another job has the environment. That job then hands over when it is done.
func (p *Pipeline) withLease(ctx context.Context, name string, step func(storage.Lease) error) (err error) {
	if p.node.shuttingDown(ctx) != nil || !p.node.active.TryRLock() {
		return storage.RetryAfter(time.Second) // for another node, or the next start
	}
	defer p.node.active.RUnlock()
	defer p.node.shrink.Reset(restAfter)
	lease := storage.Lease{Name: name, Holder: p.node.id + "/" + rand.Text()}
	if taken, err := p.Store.AcquireLease(context.WithoutCancel(ctx), lease); err != nil || !taken {
		return err
	}
	p.node.holding.Store(lease, true)
	defer func() {
		p.node.holding.Delete(lease)
		ctx := context.WithoutCancel(ctx)
		err = errors.Join(err, p.node.update(ctx, func(p *Pipeline, tx *storage.Tx) error {
			if wanted, err := tx.ReleaseLease(ctx, lease); err != nil || !wanted {
				return err
			}
			return p.changeIn(ctx, tx, name, (*change).resumeWork)
		}))
	}()
	return step(lease)
}

func (p *Pipeline) advance(ctx context.Context, env *config.Environment, run *policy.Run, lease storage.Lease) error {
	attended, stop := p.attend(ctx, lease, func(ctx context.Context) error { return p.stopWanted(ctx, run.ID) })
	began := time.Now()
	err := p.step(attended, env, run)
	err = p.blameMirror(attended, env, began, err)
	cutShort := attended.Err() != nil
	stop()
	if err == nil || cutShort || errors.Is(err, errShutdown) {
		return nil //nolint:nilerr // cut short, the run is as it was, and is queued again if it still needs anything
	}
	if d, ok := errors.AsType[*delay](err); ok {
		return p.postpone(ctx, run, d)
	}
	return p.changeRun(ctx, run, run.State, func(c *change, run *policy.Run) error {
		state, result := outcome(err, p.mask)
		return c.follow(c.End(run, state, result))
	})
}

func (p *Pipeline) step(ctx context.Context, env *config.Environment, run *policy.Run) error {
	history, err := p.Store.Environment(ctx, env.Name)
	switch {
	case err != nil:
		return err
	case history.LockReason() != "":
		return &delay{why: history.LockReason()}
	case run.Settings != p.settings[env.Name]:
		if err := p.notice(ctx, p.branches[env.Name]); err != nil {
			return waitForGitHub(err)
		}
		return &delay{why: "The environment's settings changed.", routine: true}
	}
	p.awaitOrphans(ctx, env)
	if run.State == policy.Approved {
		defer p.node.metrics.Time(metrics.Apply)()
		return p.apply(ctx, env, run)
	}
	return p.preview(ctx, env, run)
}

// attend keeps the lease alive, and cancels the context that it returns with the first reason to stop.
func (p *Pipeline) attend(ctx context.Context, lease storage.Lease, reasonToStop func(context.Context) error) (context.Context, func()) {
	attended, cancel := context.WithCancelCause(ctx)
	// The beat goes on after a cancellation, since Terraform may take minutes to stop.
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	var done sync.WaitGroup
	done.Go(func() {
		p.every(beating, heartbeat, "heartbeat", func(context.Context) error {
			ctx := context.WithoutCancel(ctx)
			err := p.Store.RenewLease(ctx, lease)
			if errors.Is(err, storage.ErrLeaseLost) {
				cancel(err)
			} else if reason := reasonToStop(ctx); reason != nil {
				cancel(reason)
			}
			return err
		})
	})
	return attended, func() {
		stop()
		done.Wait()
		cancel(nil)
	}
}

func (p *Pipeline) stopWanted(ctx context.Context, id int64) error {
	run, err := p.Store.Run(ctx, id)
	if err != nil {
		return p.node.drained() // a database that is briefly away is no reason to interrupt Terraform
	}
	if !run.State.Open() {
		return errRunEnded
	}
	if d, ok := run.Last(policy.Cancel); ok {
		return cancellation{by: d.By}
	}
	if run.State == policy.Applying {
		return p.node.drained()
	}
	return p.node.shuttingDown(ctx)
}

func (p *Pipeline) postpone(ctx context.Context, run *policy.Run, d *delay) error {
	age := p.Now().Sub(run.CreatedAt)
	if !d.routine || age > 10*time.Second {
		err := p.changeRun(ctx, run, run.State, func(_ *change, run *policy.Run) error {
			run.Delay = p.mask.String(d.why)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return storage.RetryAfter(cmp.Or(d.after, min(max(age/2, 200*time.Millisecond), 4*time.Second)))
}

// masked keeps secrets out of the log and the job's row, where a handler's error ends up.
func (p *Pipeline) masked(err error) error {
	if _, retry := errors.AsType[storage.RetryAfter](err); err == nil || retry {
		return err
	}
	return errors.New(p.mask.String(err.Error()))
}
