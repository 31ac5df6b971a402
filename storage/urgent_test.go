package storage

import (
	"context"
	"errors"
	"testing"

	"github.com/riverqueue/river"
)

func TestAClickIsStoredBeforeTheNextTransactionOrNotAtAll(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, emptySQLite(t)), t.Context()
	waiting := &urgentJob{job: ClickJob{ID: "waiting"}, stored: make(chan error, 1)}
	must(t, s.Update(ctx, func(*Tx) error {
		s.urgent.waiting = append(s.urgent.waiting, waiting)
		late, cancel := context.WithCancel(ctx)
		cancel()
		if err := s.Enqueue(late, ClickJob{ID: "given up"}); !errors.Is(err, context.Canceled) {
			t.Errorf("a click that was given up: %v", err)
		}
		return nil
	}))
	wantError(t, s.Update(ctx, func(*Tx) error { return errors.New("rolled back") }), "rolled back")
	must(t, receive(t, waiting.stored))
	if jobs := listJobs(t, s, river.NewJobListParams()); len(jobs) != 1 {
		t.Errorf("%d clicks were stored, want the one that waited", len(jobs))
	}
}
