package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

// checksTimeout is short because a person who clicked is waiting, and others behind them.
const checksTimeout = 10 * time.Second

type requiredChecks struct {
	db       *envtx.DB
	catalog  *catalog.Catalog
	branches source.Branches
}

// poll keeps the waiting cards of a branch up to date. Answers that have not changed cost no quota.
func (c *requiredChecks) poll(ctx context.Context, b *source.Branch) error {
	if !slices.ContainsFunc(b.Environments, func(env *catalog.Environment) bool { return len(env.RequiredChecks) > 0 }) {
		return nil
	}
	waiting, err := c.db.Store.OpenIn(ctx, policy.Waiting)
	errs := []error{err}
	for _, name := range waiting {
		if c.branches[name] != b || len(c.catalog.Env(name).RequiredChecks) == 0 {
			continue
		}
		run, err := c.db.Store.OpenRun(ctx, name)
		if err == nil && run != nil && run.State == policy.Waiting {
			err = c.refresh(ctx, run)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// refresh asks GitHub about a run's required checks, unless the glass is broken and they do not count.
func (c *requiredChecks) refresh(ctx context.Context, run *policy.Run) error {
	env := c.catalog.Env(run.Env)
	if env == nil || len(env.RequiredChecks) == 0 {
		return nil
	}
	if gate, err := c.db.Gate(ctx, env.Name); err != nil || !gate.RequiresChecks(run) {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, checksTimeout)
	defer cancel()
	checks, err := c.branches[env.Name].Checks(asking, env, run)
	if err != nil {
		return err
	}
	return c.db.UpdateRun(ctx, run, run.State, func(_ *envtx.Tx, run *policy.Run) error {
		run.Checks = checks
		return nil
	})
}
