package pipeline

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

type verifier struct {
	db        *envtx.DB
	tools     *tools
	inspector *inspector
	leases    *lease.Keeper
}

// verify runs the checks that follow an apply. Nothing is stored until they end, so after a crash they start again.
func (v *verifier) verify(ctx context.Context, env *catalog.Environment, id int64, held storage.Lease) error {
	run, err := v.db.Store.Run(ctx, id)
	if err != nil {
		return err
	}
	var checks []policy.Guardrail
	cutShort, err := v.leases.KeepAlive(ctx, held, v.leases.ShuttingDown, func(ctx context.Context) (err error) {
		began := time.Now()
		checks, err = v.check(ctx, env, run)
		return v.tools.branches[env.Name].BlameMirror(ctx, began, err)
	})
	var result policy.Result
	var problem string
	switch _, delayed := errors.AsType[*outcome.Delay](err); {
	case cutShort:
		return ctx.Err()
	case delayed, errors.Is(err, source.ErrMirrorDamaged):
		return storage.RetryAfter(time.Second)
	case err != nil:
		result = outcome.Of(err, v.db.InForce().Mask).Result
		problem = strings.TrimSpace(result.Failure.Summary + "\n" + result.Failure.Detail)
	}
	return v.db.Update(ctx, env.Name, func(tx *envtx.Tx) error {
		if result.Unknown {
			tx.Env.LockedByRun = run.ID
		}
		return tx.Verified(run.ID, checks, problem)
	})
}

// check works from Git and from the settings that were approved, so it runs nothing that a second person has not seen.
func (v *verifier) check(ctx context.Context, env *catalog.Environment, run *policy.Run) ([]policy.Guardrail, error) {
	if run.Settings != env.SettingsHash {
		return nil, outcome.Stopped("The settings have changed since this apply. The run that applies the new ones is verified in its place.", "")
	}
	v.inspector.awaitOrphans(ctx, env)
	checkout, err := v.tools.checkout(ctx, env, run.Commit)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	session, err := v.tools.open(ctx, env, run)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Verify(ctx, checkout.Tree, checkout.Watched)
}
