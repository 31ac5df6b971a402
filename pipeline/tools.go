package pipeline

import (
	"cmp"
	"context"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

// tools gives a use case an environment's files and a session to run them in.
type tools struct {
	db       *envtx.DB
	branches source.Branches
	runner   runner.Runner
}

func (t *tools) checkout(ctx context.Context, env *catalog.Environment, commit string) (*source.Checkout, error) {
	return t.branches[env.Name].Checkout(ctx, env, commit)
}

// open starts a session, which the caller must close.
func (t *tools) open(ctx context.Context, env *catalog.Environment, run *policy.Run) (*runner.Session, error) {
	job, err := t.job(ctx, env, run)
	if err != nil {
		return nil, err
	}
	return t.runner.Open(ctx, job)
}

// attach returns the session that last had the environment's folder.
func (t *tools) attach(ctx context.Context, env *catalog.Environment, run *policy.Run) (*runner.Session, error) {
	job, err := t.job(ctx, env, run)
	if err != nil {
		return nil, err
	}
	return t.runner.Attach(job)
}

func (t *tools) job(ctx context.Context, env *catalog.Environment, run *policy.Run) (runner.Job, error) {
	history, err := t.db.Store.Environment(ctx, env.Name)
	if err != nil {
		return runner.Job{}, err
	}
	return runner.Job{
		Env: env, Run: run, Engine: history.Engine, Playbook: history.Playbook,
		OnActed: recordActs(t.db, env.Name, run),
		OnState: func(ctx context.Context, found *policy.StateIdentity, engine string) error {
			var verdict error
			err := t.db.Update(ctx, env.Name, func(tx *envtx.Tx) (err error) {
				tx.Env.Engine = engine
				verdict, err = claimState(tx, found)
				return err
			})
			return cmp.Or(err, verdict)
		},
	}, nil
}
