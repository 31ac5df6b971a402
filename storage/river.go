package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// jobDriver is only ever handed to River: its methods are not a stable API.
type jobDriver = riverdriver.Driver[*sql.Tx]

func sqliteJobs(db *sql.DB) jobDriver { return riversqlite.New(db) }

func postgresJobs(db *sql.DB, listener *pgxpool.Pool) jobDriver {
	return riverdatabasesql.NewWithPgxListener(db, listener)
}

func (s *Store) migrateJobs(ctx context.Context) error {
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: quiet(s.log)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// jobQueue reads and changes jobs, and runs none.
type jobQueue struct {
	client *river.Client[*sql.Tx]
	tx     *sql.Tx // nil if it is only read
}

// openJobQueue is called for each transaction. A client announces one new job for each queue and cooldown,
// so one that was shared would leave the jobs of a close second transaction to the poll.
func openJobQueue(driver jobDriver, tx *sql.Tx) (jobQueue, error) {
	client, err := river.NewClient(driver, &river.Config{
		Logger: slog.New(slog.DiscardHandler), // it returns whatever it would log
		Hooks:  []rivertype.Hook{river.HookInsertBeginFunc(makeAvailable)},
	})
	return jobQueue{client, tx}, err
}

// makeAvailable keeps a job that is given a time, always a past one, from waiting for the leader's scheduler.
func makeAvailable(_ context.Context, job *rivertype.JobInsertParams) error {
	job.State = rivertype.JobStateAvailable
	return nil
}

// envelope keeps River's interfaces off the exported types.
type envelope[J Job] struct {
	Job J `json:"job"`
}

func (e envelope[J]) Kind() string { return e.Job.route().kind }

// encodedJob is a job of any kind, as it is stored.
type encodedJob struct {
	json.RawMessage
	kind string
}

func (j encodedJob) Kind() string { return j.kind }

func (q jobQueue) add(ctx context.Context, job Job) error {
	r := job.route()
	options := &river.InsertOpts{Queue: r.queue, Priority: r.priority, MaxAttempts: r.attempts}
	_, err := q.client.InsertTx(ctx, q.tx, envelope[Job]{job}, options)
	return err
}

// wake makes a queue's workers look for jobs. River announces only new jobs, so it adds one and takes it back.
func (q jobQueue) wake(ctx context.Context, queue string) error {
	added, err := q.client.InsertTx(ctx, q.tx, encodedJob{[]byte("{}"), "wake"}, &river.InsertOpts{Queue: queue})
	if err != nil {
		return err
	}
	_, err = q.client.JobDeleteTx(ctx, q.tx, added.Job.ID)
	return err
}

// list returns every job that matches, oldest first.
func (q jobQueue) list(ctx context.Context, match *river.JobListParams) (jobs []*rivertype.JobRow, err error) {
	const pageSize = 1000
	for match = match.First(pageSize); ; {
		var page *river.JobListResult
		if q.tx == nil {
			page, err = q.client.JobList(ctx, match)
		} else {
			page, err = q.client.JobListTx(ctx, q.tx, match)
		}
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, page.Jobs...)
		if len(page.Jobs) < pageSize {
			return jobs, nil
		}
		match = match.After(page.LastCursor)
	}
}

// abandon marks a running job, which River lets nobody move or delete, as one that no longer counts.
// Cancelling it would interrupt an apply on a node that only seemed dead.
func (q jobQueue) abandon(ctx context.Context, job *rivertype.JobRow) error {
	_, err := q.client.JobUpdateTx(ctx, q.tx, job.ID, &river.JobUpdateParams{Output: "abandoned"})
	return err
}

func abandoned(job *rivertype.JobRow) bool { return job.Output() != nil }

// requeueOrphans replaces the running jobs of all but the live nodes.
func (q jobQueue) requeueOrphans(ctx context.Context, live []string) error {
	running, err := q.list(ctx, river.NewJobListParams().States(rivertype.JobStateRunning))
	if err != nil {
		return err
	}
	for _, job := range running {
		switch {
		case slices.Contains(live, job.AttemptedBy[len(job.AttemptedBy)-1]):
		case !abandoned(job):
			err = q.replace(ctx, job)
		case time.Since(*job.AttemptedAt) > week: // or River would keep one without a timeout for ever
			_, err = q.client.JobCancelTx(ctx, q.tx, job.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replace gives a copy the job's place in its queue, and does not count the attempt that was cut short.
func (q jobQueue) replace(ctx context.Context, job *rivertype.JobRow) error {
	_, err := q.client.InsertTx(ctx, q.tx, encodedJob{job.EncodedArgs, job.Kind}, &river.InsertOpts{
		Queue:       job.Queue,
		Priority:    job.Priority,
		MaxAttempts: max(job.MaxAttempts-job.Attempt, 0) + 1,
		ScheduledAt: job.ScheduledAt.Add(-time.Millisecond), // its newer id would lose a tie
	})
	if err != nil {
		return err
	}
	return q.abandon(ctx, job)
}

// releaseOverdue does the work of the leader's scheduler while a leader that was killed serves out its term.
func (q jobQueue) releaseOverdue(ctx context.Context, now time.Time) error {
	postponed := river.NewJobListParams().States(rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	soonest, err := q.client.JobListTx(ctx, q.tx, postponed.OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc))
	if err != nil {
		return err
	}
	for _, job := range soonest.Jobs {
		if job.ScheduledAt.After(now) {
			break
		}
		if _, err := q.client.JobRetryTx(ctx, q.tx, job.ID); err != nil {
			return err
		}
		if err := q.wake(ctx, job.Queue); err != nil {
			return err
		}
	}
	return nil
}

// dropClicks is for a copy of the database: the original goes on to act on its clicks and commands.
func (q jobQueue) dropClicks(ctx context.Context) error {
	clicks, err := q.list(ctx, river.NewJobListParams().Queues(clickQueue))
	if err != nil {
		return err
	}
	for _, job := range clicks {
		_, err := q.client.JobDeleteTx(ctx, q.tx, job.ID)
		if errors.Is(err, rivertype.ErrJobRunning) {
			err = q.abandon(ctx, job)
		}
		if err != nil && !errors.Is(err, rivertype.ErrNotFound) {
			return err
		}
	}
	return nil
}

// dueJob is one that is running, or could be.
type dueJob struct {
	queue  string
	waited time.Duration // by the database's clock; 0 if it is running
}

// dueJobs returns those of the named queues, or of all.
func (s *Store) dueJobs(ctx context.Context, queues ...string) (due []dueJob, err error) {
	q, err := openJobQueue(s.driver, nil)
	if err != nil {
		return nil, err
	}
	unfinished, err := q.list(ctx, river.NewJobListParams().Queues(queues...).States(
		rivertype.JobStateRunning, rivertype.JobStateAvailable, rivertype.JobStateRetryable, rivertype.JobStateScheduled))
	if err != nil {
		return nil, err
	}
	now, err := s.now(ctx)
	for _, job := range unfinished {
		waited := now.Sub(job.ScheduledAt.Truncate(time.Millisecond))
		if job.State == rivertype.JobStateRunning {
			waited = 0
		}
		if waited >= 0 && !abandoned(job) {
			due = append(due, dueJob{job.Queue, waited})
		}
	}
	return due, err
}
