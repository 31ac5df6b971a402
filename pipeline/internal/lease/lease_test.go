package lease

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/storage"
)

func TestAJobCannotRenewItsSuccessorsLease(t *testing.T) {
	ctx := t.Context()
	store, err := storage.Open(ctx, storage.Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	k := &Keeper{Node: "node", DB: &envtx.DB{Store: store, InForce: func() *catalog.Catalog { return new(catalog.Catalog) }}}
	var first storage.Lease
	var renewed error
	err = errors.Join(
		k.Hold(ctx, "prod", func(lease storage.Lease) error {
			first = lease
			return nil
		}),
		k.Hold(ctx, "prod", func(lease storage.Lease) error {
			renewed = store.RenewLease(ctx, first)
			return store.RenewLease(ctx, lease)
		}))
	if err != nil || !errors.Is(renewed, storage.ErrLeaseLost) {
		t.Errorf("the second job got %v, and the first %v", err, renewed)
	}
}
