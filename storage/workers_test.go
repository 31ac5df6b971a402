package storage

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/plangate/plangate/policy"
)

// eventually is for what River does in the background, and gives no signal of.
func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came to hold")
		}
	}
}

func listJobs(t *testing.T, s *Store, match *river.JobListParams) []*rivertype.JobRow {
	t.Helper()
	q, err := openJobQueue(s.driver, nil)
	must(t, err)
	jobs, err := q.list(t.Context(), match)
	must(t, err)
	return jobs
}

func runWorkers(t *testing.T, w *Workers) {
	stopped := make(chan error)
	go func() { stopped <- w.Run(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
}

// working runs workers until the test ends, and passes on each job of one kind.
func working[J Job](t *testing.T, s *Store, o WorkerOptions) <-chan J {
	jobs, w := make(chan J, 100), s.Workers(o)
	Handle(w, func(_ context.Context, job J) error {
		jobs <- job
		return nil
	})
	runWorkers(t, w)
	return jobs
}

func testJobCommits(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	undone := errors.New("undone")
	if err := s.Update(ctx, func(tx *Tx) error {
		must(t, tx.Enqueue(ctx, ClickJob{Click: policy.Click{Reason: "rolled back"}}))
		return undone
	}); !errors.Is(err, undone) {
		t.Fatal(err)
	}
	must(t, s.Enqueue(ctx, ClickJob{Click: policy.Click{Reason: "committed"}}))
	if job := receive(t, working[ClickJob](t, s, WorkerOptions{Control: true})); job.Click.Reason != "committed" {
		t.Errorf("ran %+v", job)
	}
}

// Left to polling, each start and each end of a snooze would wait for fallbackPoll.
func testJobsStartAtOnce(t *testing.T, o Options) {
	const rounds = 5
	nodes, calls, done := asNodes(t, o), 0, make(chan struct{}, rounds)
	w := nodes[0].Workers(WorkerOptions{Control: true})
	Handle(w, func(context.Context, ClickJob) error {
		if calls++; calls%2 == 1 {
			return RetryAfter(50 * time.Millisecond)
		}
		done <- struct{}{}
		return nil
	})
	runWorkers(t, w)
	start := time.Now()
	for range rounds {
		must(t, nodes[1].Enqueue(t.Context(), ClickJob{}))
		receive(t, done)
	}
	if took := time.Since(start); took > 3*fallbackPoll {
		t.Errorf("%d jobs, each snoozed once, took %s", rounds, took)
	}
}

func testQueues(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	for _, job := range []Job{
		ShowJob{}, WorkJob{Env: "stg", Urgency: Applying}, PullPreviewJob{Queue: "lab"}, WorkJob{Env: "prod", Urgency: Checking, Queue: "dmz"},
	} {
		must(t, s.Enqueue(ctx, job))
	}
	if job := receive(t, working[WorkJob](t, s, WorkerOptions{Tools: 1, Queues: []string{"dmz"}})); job.Env != "prod" {
		t.Errorf("ran %+v", job)
	}
	untouched, err := column[string](ctx, s.reader, `SELECT queue FROM river_job WHERE attempt = 0 ORDER BY id`)
	if want := []string{slackQueue, "default", "lab"}; err != nil || !slices.Equal(untouched, want) {
		t.Errorf("jobs wait in %q, %v; want %q", untouched, err, want)
	}
	wantError(t, s.Workers(WorkerOptions{Tools: 1, Queues: []string{slackQueue}}).Run(ctx), "choose another name")
}

func testUnsent(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	unsent := func(want int) {
		t.Helper()
		eventually(t, func() bool {
			got, err := s.Unsent(ctx)
			must(t, err)
			return got == want
		})
	}
	for _, job := range []Job{ShowJob{Run: 1}, ShowJob{Run: 2}, WorkJob{Urgency: Planning}} {
		must(t, s.Enqueue(ctx, job))
	}
	unsent(2)
	w, sent := s.Workers(WorkerOptions{Control: true}), make(chan struct{})
	Handle(w, func(_ context.Context, job ShowJob) error {
		if job.Run == 1 {
			return RetryAfter(time.Hour)
		}
		<-sent
		return nil
	})
	runWorkers(t, w)
	unsent(1)
	close(sent)
	unsent(0)
}

func testQueueAges(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	must(t, s.Enqueue(ctx, WorkJob{Env: "prod", Urgency: Planning, Queue: "far"}))
	must(t, s.Enqueue(ctx, ShowJob{Run: 1}))
	execute(t, s, `UPDATE river_job SET scheduled_at = '2020-01-01 00:00:00.000' WHERE queue = 'far'`)
	execute(t, s, `UPDATE river_job SET scheduled_at = '2999-01-01 00:00:00.000' WHERE queue <> 'far'`)
	must(t, s.Enqueue(ctx, WorkJob{Env: "stg", Urgency: Planning, Queue: "far"}))

	ages, err := s.QueueAges(ctx, []string{"idle"})
	must(t, err)
	if want := time.Since(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)); (ages["far"] - want).Abs() > 24*time.Hour {
		t.Errorf("the oldest job has waited %s, want about %s", ages["far"], want)
	}
	for _, queue := range []string{"idle", slackQueue} {
		if age, listed := ages[queue]; !listed || age != 0 {
			t.Errorf("nothing is due in %s, yet its age is %s (listed: %v)", queue, age, listed)
		}
	}
}
