package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/riverqueue/river"
)

// fallbackPoll finds a job whose announcement was lost, as with a node that died.
const fallbackPoll = 5 * time.Second

// Workers runs jobs. Give it a handler for every kind that its queues carry with Handle, then call Run.
type Workers struct {
	store    *Store
	handlers *river.Workers
	options  WorkerOptions
}

// WorkerOptions say which jobs a node takes.
type WorkerOptions struct {
	Node    string   // the id that it joined with
	Tools   int      // how many jobs it runs at once from each of Queues
	Queues  []string // of WorkJobs and PullPreviewJobs
	Control bool     // it also takes every other kind of job
}

// Workers prepares to run jobs.
func (s *Store) Workers(o WorkerOptions) *Workers {
	return &Workers{store: s, handlers: river.NewWorkers(), options: o}
}

// Handle sets the handler for one kind of job. If it returns an error, the job is tried again.
func Handle[J Job](w *Workers, handler func(context.Context, J) error) {
	river.AddWorker(w.handlers, &worker[J]{handler: handler, log: w.store.log})
}

// RetryAfter is a handler's request to be called again after that long. It is not a failure.
type RetryAfter time.Duration

func (r RetryAfter) Error() string { return fmt.Sprintf("trying again in %s", time.Duration(r)) }

// Run works until ctx ends, which cancels the jobs in progress, and returns when they have all returned.
func (w *Workers) Run(ctx context.Context) error {
	queues, err := w.options.queues()
	if err != nil {
		return err
	}
	client, err := river.NewClient(w.store.driver, &river.Config{
		ID:      w.options.Node,
		Workers: w.handlers,
		Queues:  queues,
		// The leader discards stuck jobs of kinds that it has no handler for.
		LeaderElectionDisabled: !w.options.Control,
		FetchCooldown:          10 * time.Millisecond,
		FetchPollInterval:      fallbackPoll,
		RescueStuckJobsAfter:   shortJob,
		Logger:                 quiet(w.store.log),
	})
	if err != nil {
		return err
	}
	postponed, unsubscribe := client.Subscribe(river.EventKindJobSnoozed, river.EventKindJobFailed)
	defer unsubscribe()
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	for {
		select {
		case event := <-postponed:
			w.store.wakeAt(ctx, event.Job.ScheduledAt, event.Job.Queue)
		case <-ctx.Done():
			return client.StopAndCancel(context.WithoutCancel(ctx))
		}
	}
}

// wakeAt wakes a queue just after due, unless ctx has ended by then. River would leave a postponed job to the poll.
func (s *Store) wakeAt(ctx context.Context, due time.Time, queue string) {
	const margin = 10 * time.Millisecond // for rounding, and for the database's clock
	time.AfterFunc(time.Until(due)+margin, func() {
		err := s.Update(ctx, func(tx *Tx) error { return tx.jobs.wake(ctx, queue) })
		if err != nil && ctx.Err() == nil {
			s.log.Warn("cannot wake the workers, which will find the job by polling", "queue", queue, "error", err)
		}
	})
}

func (o WorkerOptions) queues() (map[string]river.QueueConfig, error) {
	control := map[string]river.QueueConfig{
		noticeQueue:  {MaxWorkers: 2},
		clickQueue:   {MaxWorkers: 1}, // in order, so that an Approve never outlives the hold that refuses it
		commentQueue: {MaxWorkers: 1}, // GitHub wants writes one at a time
		slackQueue:   {MaxWorkers: 4},
	}
	queues := map[string]river.QueueConfig{}
	for _, name := range o.Queues {
		if _, ours := control[name]; ours {
			return nil, fmt.Errorf("the queue %s is plangate's own: choose another name", name)
		}
		queues[cmp.Or(name, defaultQueue)] = river.QueueConfig{MaxWorkers: o.Tools}
	}
	if o.Control {
		maps.Copy(queues, control)
	}
	return queues, nil
}

type worker[J Job] struct {
	river.WorkerDefaults[envelope[J]]
	handler func(context.Context, J) error
	log     *slog.Logger
}

func (w *worker[J]) Work(ctx context.Context, job *river.Job[envelope[J]]) error {
	if abandoned(job.JobRow) { // River has rescued it since
		return nil
	}
	err := w.handler(ctx, job.Args.Job)
	if after, ok := errors.AsType[RetryAfter](err); ok {
		return river.JobSnooze(time.Duration(after))
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		w.log.Error("job failed", "kind", job.Kind, "attempt", job.Attempt, "error", err)
	}
	return err
}

func (w *worker[J]) Timeout(job *river.Job[envelope[J]]) time.Duration {
	return job.Args.Job.route().timeout
}

// NextRetry backs off to half a minute and no further, so that all catches up soon after an outage.
func (w *worker[J]) NextRetry(job *river.Job[envelope[J]]) time.Time {
	return time.Now().Add(time.Second << min(job.Attempt-1, 5))
}

// quiet drops the libraries' routine chatter.
func quiet(log *slog.Logger) *slog.Logger { return slog.New(warningsOnly{log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
