package pipeline

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/plangate/plangate/storage"
)

func TestAJobCannotRenewItsSuccessorsLease(t *testing.T) {
	ctx := t.Context()
	store, err := storage.Open(ctx, storage.Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	p := &Pipeline{Reader: Reader{Store: store}, node: &Node{id: "node", store: store, shrink: time.NewTimer(time.Hour)}}
	var first storage.Lease
	var renewed error
	err = errors.Join(
		p.withLease(ctx, "prod", func(lease storage.Lease) error {
			first = lease
			return nil
		}),
		p.withLease(ctx, "prod", func(lease storage.Lease) error {
			renewed = store.RenewLease(ctx, first)
			return store.RenewLease(ctx, lease)
		}))
	if err != nil || !errors.Is(renewed, storage.ErrLeaseLost) {
		t.Errorf("the second job got %v, and the first %v", err, renewed)
	}
}
