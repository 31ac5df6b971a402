package envtx

import (
	"context"
)

// batchSize bounds a transaction. They run one at a time, and others wait for their turn.
const batchSize = 8

// InBatches runs step for each item, a few to a transaction, and stops at the first that fails.
// A batch ends early for a click, which is acknowledged only once it is stored.
func InBatches[T any](ctx context.Context, db *DB, items []T, step func(Batch, T) error) error {
	for len(items) > 0 {
		var done int
		err := db.Batch(ctx, func(b Batch) error {
			for i, item := range items[:min(len(items), batchSize)] {
				done = i + 1
				if err := step(b, item); err != nil || db.Store.ClickWaits() {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		items = items[done:]
	}
	return nil
}
