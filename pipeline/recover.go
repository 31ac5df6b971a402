package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// How long tools that outlived the bot get to stop: those of an apply, and all others. They were interrupted when it died.
const (
	orphanPatience  = 6 * time.Minute
	previewPatience = 10 * time.Second
)

// abandonApply ends an apply that nobody is watching any more. Its tools may be running still, so the environment is locked.
func abandonApply(tx *envtx.Tx) error {
	run, err := tx.OpenRun()
	if err != nil || run == nil || run.State != policy.Applying {
		return err
	}
	result := run.Result
	result.Unknown = true
	result.Failure = &policy.Failure{
		Layer: policy.LayerGate, Summary: "plangate stopped during the apply, and did not see how it ended.",
		Next: outcome.LookAtTheState(run.Env),
	}
	tx.Env.UninspectedRun = run.ID
	return tx.Add(tx.End(run, policy.Interrupted, result))
}

type inspector struct {
	db    *envtx.DB
	tools *tools
}

// inspect finds out what an abandoned apply left behind, for the admin who has to clear it. It changes nothing out there.
func (i *inspector) inspect(ctx context.Context, env *catalog.Environment, id int64) error {
	run, err := i.db.Store.Run(ctx, id)
	if err != nil {
		return err
	}
	sealed, err := i.db.Store.Files(ctx, id)
	if err != nil {
		return err
	}
	session, err := i.tools.attach(ctx, env, run)
	if err != nil {
		return err
	}
	found := run.Result.Inspection
	if found == nil || found.Running {
		found = new(session.Inspect(ctx, sealed))
		if run.Result.Terraform == policy.Partly {
			run.Result.Completion = session.Completion()
		}
	}
	// Stored before the folder goes, since this look can be cut short too.
	if err := i.store(ctx, run, found); err != nil {
		return err
	}
	switch {
	case found.Running && i.db.Now().Sub(run.EndedAt) < orphanPatience:
		return storage.RetryAfter(500 * time.Millisecond)
	case found.Running:
		found.Lock = policy.LockUnknown
		found.Advice = "It may yet leave an errored.tfstate, so its folder stays until the next run: " + session.Folder()
	default:
		session.Close()
		if env.Terraform != nil {
			found.Lock, found.LockDetail = i.probeLock(ctx, env, run)
		}
	}
	found.Complete = true
	return i.store(ctx, run, found)
}

func (i *inspector) store(ctx context.Context, run *policy.Run, found *policy.Inspection) error {
	completion := run.Result.Completion
	return i.db.UpdateRun(ctx, run, policy.Interrupted, func(tx *envtx.Tx, run *policy.Run) error {
		run.Result.Completion = completion
		run.Result.Inspection = found
		if found.Complete {
			tx.Env.UninspectedRun = 0
		}
		return nil
	})
}

func (i *inspector) probeLock(ctx context.Context, env *catalog.Environment, run *policy.Run) (lock policy.Lock, detail string) {
	switch holder, err := i.lockHolder(ctx, env, run); {
	case err != nil:
		return policy.LockUnknown, outcome.Of(err, i.db.InForce().Mask).Result.Failure.Detail
	case holder != "":
		return policy.LockHeld, holder
	default:
		return policy.LockFree, ""
	}
}

// lockHolder works from Git, so that any node can ask.
func (i *inspector) lockHolder(ctx context.Context, env *catalog.Environment, run *policy.Run) (string, error) {
	if run.Settings != env.SettingsHash {
		return "", errors.New("the settings have changed since")
	}
	checkout, err := i.tools.checkout(ctx, env, run.Commit)
	if err != nil {
		return "", err
	}
	defer checkout.Close()
	session, err := i.tools.open(ctx, env, run)
	if err != nil {
		return "", err
	}
	defer session.Close()
	return session.LockHolder(ctx, checkout.Tree, checkout.Watched)
}

// awaitOrphans gives the tools of a preview that died a moment to stop, before another session takes their folder.
func (i *inspector) awaitOrphans(ctx context.Context, env *catalog.Environment) {
	ctx, gone := context.WithTimeout(ctx, previewPatience)
	defer gone()
	periodic.Every(ctx, 50*time.Millisecond, nil, func(context.Context) error {
		if !i.tools.runner.StillRunning(env.Name) {
			gone()
		}
		return nil
	})
}

// ruleOutOwnTools stops an unlock while a tool of plangate's may hold the lock. The caller has the environment's lease,
// which keeps out other jobs under its present name only.
func (i *inspector) ruleOutOwnTools(ctx context.Context, env *policy.Environment) error {
	running := i.tools.runner.StillRunning(env.Name)
	for _, name := range env.FormerNames() {
		working, err := i.db.Store.LeaseHeld(ctx, name)
		if err != nil {
			return err
		}
		running = running || working || i.tools.runner.StillRunning(name)
	}
	if running {
		return outcome.Stopped("A tool that plangate started earlier is still running, and may hold the lock.", "Ask again when it has ended.")
	}
	return nil
}
