package envtx

import (
	"context"
	"slices"
)

// batchSize keeps a transaction to a few milliseconds. They run one at a time, and a click is acknowledged only
// when it has had its own.
const batchSize = 8

// InBatches runs step for each item, a few to a transaction, and stops at the first that fails.
func InBatches[T any](ctx context.Context, db *DB, items []T, step func(Batch, T) error) error {
	for some := range slices.Chunk(items, batchSize) {
		err := db.Batch(ctx, func(b Batch) error {
			for _, item := range some {
				if err := step(b, item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
