package envtx

import (
	"context"
	"log/slog"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// DB is the store, with what its transactions need. It outlives a reload.
type DB struct {
	Store   *storage.Store
	Log     *slog.Logger
	Metrics *metrics.Set
	Now     func() time.Time
	// InForce returns the configuration that judges a transaction. A reload is a transaction too, so none sees two.
	InForce func() *catalog.Catalog
	// CatchUp puts a catalog in force that has the roots which are stored now.
	CatchUp func(context.Context) error
}

// Batch is a transaction that may change several environments.
type Batch struct {
	Ctx     context.Context
	Store   *storage.Tx
	Catalog *catalog.Catalog
	db      *DB

	standingBy bool // see Finishing
}

// Update runs step on an environment, in a transaction of its own.
func (db *DB) Update(ctx context.Context, env string, step func(*Tx) error) error {
	return db.Batch(ctx, func(b Batch) error { return b.Update(env, step) })
}

// UpdateOnce is Update for a person's request, which counts once however often its job runs.
func (db *DB) UpdateOnce(ctx context.Context, request, env string, step func(*Tx) error) error {
	return db.Update(ctx, env, func(tx *Tx) error {
		if first, err := tx.Store.FirstTime(ctx, request); err != nil || !first {
			return err
		}
		return step(tx)
	})
}

// UpdateRun runs step on the run as it is now, provided that it is still in the given state.
func (db *DB) UpdateRun(ctx context.Context, run *policy.Run, state policy.State, step func(*Tx, *policy.Run) error) error {
	return db.Update(ctx, run.Env, func(tx *Tx) error {
		current, err := tx.Run(run.ID)
		if err != nil || current.State != state {
			return err
		}
		return step(tx, current)
	})
}

// Gate reads an environment outside any transaction.
func (db *DB) Gate(ctx context.Context, env string) (policy.Gate, error) {
	return LoadGate(ctx, db.Store, db.InForce().Config, env, db.Now())
}

// Warn returns a function that logs, without secrets, that something failed.
func (db *DB) Warn(what string) func(error) {
	return func(err error) { db.Log.Warn(what+" failed", "error", db.InForce().Mask.String(err.Error())) }
}

// reader is the store, or a transaction on it.
type reader interface {
	Environment(ctx context.Context, name string) (*policy.Environment, error)
	Writers(ctx context.Context, env string) ([]*policy.Environment, error)
	Accounts(ctx context.Context) (policy.Accounts, error)
	Attributions(ctx context.Context) (policy.Attributions, error)
	Memberships(ctx context.Context, teams []policy.Team) (map[policy.Team]policy.Membership, error)
}

// LoadGate gathers what the rules look at. An environment that is no longer configured has nobody who may act on it.
func LoadGate(ctx context.Context, from reader, c *config.Config, name string, now time.Time) (gate policy.Gate, err error) {
	gate.Now = now
	if gate.Env, err = from.Environment(ctx, name); err != nil {
		return gate, err
	}
	if env := c.Environments[name]; env != nil {
		known, err := from.Memberships(ctx, env.Rules.Teams.All())
		if err != nil {
			return gate, err
		}
		gate.Rules = env.Rules.WithMembers(known)
		after, err := comesAfter(ctx, from, c, env, gate.Env.Reads.Units)
		if err != nil {
			return gate, err
		}
		for _, first := range after {
			upstream, err := from.Environment(ctx, first)
			if err != nil {
				return gate, err
			}
			gate.Upstream = append(gate.Upstream, upstream)
		}
		if gate.Writers, err = writersOf(ctx, from, c, gate.Env); err != nil {
			return gate, err
		}
	}
	if gate.Attributions, err = from.Attributions(ctx); err != nil {
		return gate, err
	}
	gate.Accounts, err = from.Accounts(ctx)
	return gate, err
}
