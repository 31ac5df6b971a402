package storage

import (
	"context"
	"reflect"
	"slices"
	"testing"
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
	n := Node{ID: "a", Host: "gate1", DataDir: "/data", Queues: []string{"dmz"}, Rules: "r", Secrets: map[string]string{"dmz": "s"}}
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
		if running, err := column[int](ctx, heir.reader, `SELECT id FROM river_job WHERE state = 'running'`); err != nil || len(running) != 2 {
			t.Fatalf("a live node was left jobs %v, %v; want both of its own", running, err)
		}
		execute(t, heir, `UPDATE nodes SET expires_at = 0 WHERE id = 'dying'`)
		must(t, heir.Heartbeat(ctx, "heir"))
	}
	wantNodes(t, heir, "heir")
	jobs := working[PullPreviewJob](t, heir, WorkerOptions{Node: "heir", Tools: 1, Queues: []string{"default"}})
	for pull := range 3 {
		if job := receive(t, jobs); job.Pull != pull {
			t.Errorf("job %d ran in place %d", job.Pull, pull)
		}
	}
}
