package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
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
func (t *tools) open(ctx context.Context, env *catalog.Environment, run *policy.Run) (session *runner.Session, err error) {
	job, err := t.job(ctx, env, run)
	if err != nil {
		return nil, err
	}
	judgeState := job.OnState
	job.OnState = func(ctx context.Context, found *policy.StateIdentity, engine string) error {
		return cmp.Or(judgeState(ctx, found, engine), session.CheckApplyVariables())
	}
	session, err = t.runner.Open(ctx, job)
	if err != nil {
		return nil, err
	}
	if err := t.authorise(ctx, session, env, run); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

func (t *tools) authorise(ctx context.Context, session *runner.Session, env *catalog.Environment, run *policy.Run) error {
	commit := run.Commit
	if commit == "" { // a drift check
		history, err := t.db.Store.Environment(ctx, env.Name)
		if err != nil {
			return err
		}
		commit = history.Settled.Commit
	}
	return session.Authorise(ctx, newIssuer(t.runner.Catalog.Config, t.db.Store), commit)
}

// attach returns the session that last had the environment's folder.
func (t *tools) attach(ctx context.Context, env *catalog.Environment, run *policy.Run) (*runner.Session, error) {
	job, err := t.job(ctx, env, run)
	if err != nil {
		return nil, err
	}
	session, err := t.runner.Attach(job)
	if err != nil || session.StillRunning() {
		return session, err
	}
	// The state is read before an interrupted apply's log is kept. Its folder may be on another node.
	if err := t.authorise(ctx, session, env, run); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.db.Warn("inspecting an apply")(err)
	}
	return session, nil
}

func (t *tools) job(ctx context.Context, env *catalog.Environment, run *policy.Run) (runner.Job, error) {
	if fault := env.ToolSecrets.Fault; fault != nil {
		return runner.Job{}, outcome.Stopped(fmt.Sprintf("The server is not set up for %s: %v.", env.Name, fault), "See to that, and reload or restart plangate.")
	}
	history, err := t.db.Store.Environment(ctx, env.Name)
	if err != nil {
		return runner.Job{}, err
	}
	rotated, err := t.runner.Catalog.ForJob(env, run.State == policy.Approved)
	switch {
	case err == nil:
		env = rotated
	case run.State != policy.Interrupted: // what an apply left is looked at in any case
		return runner.Job{}, err
	}
	return runner.Job{
		Env: env, Run: run, Engine: history.Engine, Playbook: history.Playbook, Arguments: history.SettledArguments,
		OnActed: recordActs(t.db, env.Name, run),
		Fetched: history.Downloads.Repos,
		OnFetched: func(ctx context.Context, repos []string) error {
			return t.db.Update(ctx, env.Name, func(tx *envtx.Tx) error {
				tx.Env.Downloads.Repos = slices.Compact(slices.Sorted(slices.Values(append(repos, tx.Env.Downloads.Repos...))))
				return nil
			})
		},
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
