package envtx

import (
	"context"
	"errors"
	"fmt"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/storage"
)

var (
	// ErrStandingBy means that this node does not have what is in force, and leaves the work to those that do.
	ErrStandingBy = errors.New("this node stands by")
	// ErrBehind means that the templates' roots have changed since a catalog was made.
	ErrBehind = errors.New("the environments have changed")
)

type finishing struct{}

// Finishing is for work that only records what has already happened, such as an apply's outcome.
// A node that stands by may still do that.
func Finishing(ctx context.Context) context.Context { return context.WithValue(ctx, finishing{}, true) }

// Ready brings the node's environments up to date, and returns why it may not work, or nil.
func (db *DB) Ready(ctx context.Context) error {
	return db.caughtUp(ctx, func() error {
		inForce, err := db.Store.InForce(ctx)
		if err != nil {
			return err
		}
		return standing(inForce, db.InForce())
	})
}

// Batch runs step in a transaction, provided that this node has what is in force.
func (db *DB) Batch(ctx context.Context, step func(Batch) error) error {
	return db.caughtUp(ctx, func() error {
		return db.Store.Update(ctx, func(tx *storage.Tx) error {
			b := db.Under(ctx, tx, db.InForce())
			inForce, err := tx.InForce(ctx)
			if err == nil {
				err = standing(inForce, b.Catalog)
			}
			b.standingBy = errors.Is(err, ErrStandingBy) && ctx.Value(finishing{}) != nil
			if err != nil && !b.standingBy {
				return err
			}
			return step(b)
		})
	})
}

// Under makes a Batch of a transaction that has itself put the catalog in force.
func (db *DB) Under(ctx context.Context, tx *storage.Tx, c *catalog.Catalog) Batch {
	return Batch{Ctx: ctx, Store: tx, Catalog: c, db: db}
}

func (db *DB) caughtUp(ctx context.Context, try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrBehind) {
			return err
		}
		if err := db.CatchUp(ctx); err != nil {
			return err
		}
	}
}

func standing(inForce storage.InForce, c *catalog.Catalog) error {
	if err := inForce.Outdated(); err != nil {
		return err
	}
	if c.Behind(inForce.Roots) {
		return ErrBehind
	}
	if lack := inForce.Lacks(c.Node); lack != "" {
		return fmt.Errorf("%w: %s", ErrStandingBy, lack)
	}
	return nil
}
