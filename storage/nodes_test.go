package storage

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/riverqueue/river"
)

func wantNodes(t *testing.T, s *Store, want ...string) {
	t.Helper()
	nodes, err := s.Nodes(t.Context())
	must(t, err)
	var got []string
	for _, n := range nodes {
		got = append(got, n.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the live nodes are %q, want %q", got, want)
	}
}

func testNodeLife(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	n := Node{ID: "a", Host: "gate1", DataDir: "/data", Queues: []string{"dmz"}, Format: ownFormatHash(), Rules: "r", Secrets: map[string]string{"dmz": "s"}}
	must(t, s.Join(ctx, n))
	for _, silence := range []string{`UPDATE nodes SET expires_at = expires_at - 15001`, `DELETE FROM nodes`} {
		execute(t, s, silence)
		wantNodes(t, s)
		must(t, s.Heartbeat(ctx, "a"))
		if nodes, err := s.Nodes(ctx); err != nil || !reflect.DeepEqual(nodes, []Node{n}) {
			t.Errorf("after %s and a beat, nodes = %+v, %v", silence, nodes, err)
		}
	}
	must(t, s.Leave(ctx, "a"))
	wantError(t, s.Heartbeat(ctx, "a"), "has not joined")
	wantNodes(t, s)
}

func testOrphanedJobs(t *testing.T, o Options) {
	dying, heir, ctx := open(t, o), open(t, o), t.Context()
	must(t, dying.Join(ctx, Node{ID: "dying"}))
	for pull := range 3 {
		must(t, dying.Enqueue(ctx, PullPreviewJob{Pull: pull})) // which has only one attempt
	}
	execute(t, dying, `UPDATE river_job SET scheduled_at = '2020-01-01 00:00:00.000'`) // as if in one transaction
	w, started := dying.Workers(WorkerOptions{Node: "dying", Tools: 2, Queues: []string{"default"}}), make(chan struct{}, 2)
	Handle(w, func(ctx context.Context, _ PullPreviewJob) error {
		started <- struct{}{}
		<-ctx.Done()
		return nil
	})
	runWorkers(t, w)
	receive(t, started)
	receive(t, started)

	if o.URL == "" {
		must(t, dying.engine.close())
		must(t, heir.Join(ctx, Node{ID: "heir"}))
	} else {
		must(t, heir.Join(ctx, Node{ID: "heir"}))
		must(t, heir.Heartbeat(ctx, "heir"))
		if jobs := listJobs(t, heir, river.NewJobListParams()); len(jobs) != 3 || slices.ContainsFunc(jobs, abandoned) {
			t.Fatalf("a live node was not left its jobs: %v", jobs)
		}
		execute(t, heir, `UPDATE nodes SET expires_at = 0 WHERE id = 'dying'`)
		must(t, heir.Heartbeat(ctx, "heir"))
	}
	must(t, heir.Heartbeat(ctx, "heir")) // which must not queue them once more
	wantNodes(t, heir, "heir")
	jobs := working[PullPreviewJob](t, heir, WorkerOptions{Node: "heir", Tools: 1, Queues: []string{"default"}})
	for pull := range 3 {
		if job := receive(t, jobs); job.Pull != pull {
			t.Errorf("job %d ran in place %d", job.Pull, pull)
		}
	}
}

// leftRunning makes every job one that a dead node was running.
func leftRunning(t *testing.T, s *Store, o Options) {
	dead := `'["dead"]'`
	if o.URL != "" {
		dead = `'{dead}'`
	}
	execute(t, s, `UPDATE river_job SET state = 'running', attempt = 1, attempted_at = scheduled_at, attempted_by = `+dead)
}

func testAbandonedJobs(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	must(t, s.Enqueue(ctx, ClickJob{ID: "before the restore"}))
	must(t, s.Enqueue(ctx, ShowJob{Run: 1}))
	leftRunning(t, s, o)
	must(t, s.Update(ctx, func(tx *Tx) error { return tx.markRestored(ctx) }))
	must(t, s.Join(ctx, Node{ID: "heir"}))
	if unsent, err := s.Unsent(ctx); err != nil || unsent != 1 {
		t.Errorf("%d are unsent (%v), want only the copy", unsent, err)
	}

	execute(t, s, `UPDATE river_job SET state = 'available' WHERE kind = 'click'`) // as River's rescuer would
	must(t, s.Enqueue(ctx, ClickJob{ID: "after"}))
	if job := receive(t, working[ClickJob](t, s, WorkerOptions{Node: "heir", Control: true})); job.ID != "after" {
		t.Errorf("ran the click %s", job.ID)
	}
}

func testOverdueJobs(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	must(t, s.Enqueue(ctx, WorkJob{Env: "later", Urgency: Applying}))
	must(t, s.Enqueue(ctx, WorkJob{Env: "overdue", Urgency: Planning}))
	execute(t, s, `UPDATE river_job SET state = 'retryable'`)
	execute(t, s, `UPDATE river_job SET scheduled_at = '2999-01-01 00:00:00.000' WHERE priority = 1`)
	must(t, s.Join(ctx, Node{ID: "a"}))
	if job := receive(t, working[WorkJob](t, s, WorkerOptions{Node: "a", Tools: 1, Queues: []string{"default"}})); job.Env != "overdue" {
		t.Errorf("ran %+v", job)
	}
}
