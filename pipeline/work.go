package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// worker gives an environment's lease to whichever use case needs its tools next.
type worker struct {
	db      *envtx.DB
	catalog *catalog.Catalog
	leases  *lease.Keeper
	notices *noticer
	tools   *tools

	previews  *previewer
	applies   *applier
	drift     *driftChecker
	inspector *inspector
	verifier  *verifier
}

func (w *worker) work(ctx context.Context, job storage.WorkJob) error {
	env := w.catalog.Env(job.Env)
	if env == nil || !env.RunsHere { // if its queue was changed, it has been queued there too
		return nil
	}
	if restoring, err := w.db.Store.Restoring(ctx); err != nil {
		return err
	} else if restoring { // a serving node has yet to end the runs of the copy
		return storage.RetryAfter(time.Second)
	}
	return w.leases.Hold(ctx, env.Name, func(held storage.Lease) error {
		if err := w.next(ctx, env, held); err != nil {
			return err
		}
		return w.db.Update(ctx, env.Name, (*envtx.Tx).QueueWork)
	})
}

func (w *worker) next(ctx context.Context, env *catalog.Environment, held storage.Lease) error {
	history, err := w.db.Store.Environment(ctx, env.Name)
	if err != nil {
		return err
	}
	switch run, err := w.db.Store.OpenRun(ctx, env.Name); {
	case err != nil:
		return err
	case history.UninspectedRun != 0:
		cutShort, err := w.leases.KeepAlive(ctx, held, w.leases.ShuttingDown, func(ctx context.Context) error {
			return w.inspector.inspect(ctx, env, history.UninspectedRun)
		})
		if cutShort { // it is queued again
			return nil
		}
		return err
	case run != nil && run.State == policy.Applying: // the lease was free, so nobody is applying it
		return w.db.Update(ctx, env.Name, abandonApply)
	case history.AwaitsVerification() != 0: // before the next run can change what is verified
		return w.verifier.verify(ctx, env, history.AwaitsVerification(), held)
	case run != nil && run.NeedsWork():
		return w.advance(ctx, env, run, held)
	default:
		return w.drift.check(ctx, env, held)
	}
}

// advance previews or applies a run, and deals with whatever stops that.
func (w *worker) advance(ctx context.Context, env *catalog.Environment, run *policy.Run, held storage.Lease) error {
	reasonToStop := func(ctx context.Context) error { return w.reasonToStop(ctx, run.ID) }
	cutShort, err := w.leases.KeepAlive(ctx, held, reasonToStop, func(ctx context.Context) error {
		began := time.Now()
		err := w.previewOrApply(ctx, env, run)
		if errors.Is(err, lease.ErrShutdown) {
			return nil
		}
		return w.tools.branches[env.Name].BlameMirror(ctx, began, err)
	})
	if err == nil || cutShort {
		return nil // cut short, the run is as it was, and is queued again if it still needs anything
	}
	if mayNotWork(err) {
		return err
	}
	if d, ok := errors.AsType[*outcome.Delay](err); ok {
		return w.postpone(ctx, run, d)
	}
	ending := outcome.Of(err, w.catalog.Mask)
	return w.db.UpdateRun(ctx, run, run.State, func(tx *envtx.Tx, run *policy.Run) error {
		return tx.Add(tx.End(run, ending.State, ending.Result))
	})
}

func (w *worker) previewOrApply(ctx context.Context, env *catalog.Environment, run *policy.Run) error {
	history, err := w.db.Store.Environment(ctx, env.Name)
	switch {
	case err != nil:
		return err
	case history.LockReason() != "" && run.Request.Kind != policy.AskUnlock:
		return &outcome.Delay{Why: history.LockReason()}
	case run.Settings != env.SettingsHash:
		if err := w.notices.notice(ctx, env.Name); err != nil {
			return source.WaitForGitHub(err)
		}
		return outcome.Soon("The environment's settings changed.")
	}
	w.inspector.awaitOrphans(ctx, env)
	if run.Request.Kind == policy.AskUnlock {
		if err := w.inspector.ruleOutOwnTools(ctx, history); err != nil {
			return err
		}
	}
	if run.State == policy.Approved {
		return w.applies.apply(ctx, env, run)
	}
	return w.previews.preview(ctx, env, run)
}

func (w *worker) reasonToStop(ctx context.Context, id int64) error {
	run, err := w.db.Store.Run(ctx, id)
	if err != nil {
		return w.leases.OutOfTime() // a database that is briefly away is no reason to interrupt Terraform
	}
	switch cancel, cancelled := run.Last(policy.Cancel); {
	case !run.State.Open():
		return outcome.ErrRunEnded
	case cancelled:
		return outcome.Cancellation{By: cancel.By}
	case run.State == policy.Applying:
		return w.leases.OutOfTime()
	default:
		return w.leases.ShuttingDown(ctx)
	}
}

func (w *worker) postpone(ctx context.Context, run *policy.Run, d *outcome.Delay) error {
	age := w.db.Now().Sub(run.CreatedAt)
	if !d.Routine || age > 10*time.Second {
		err := w.db.UpdateRun(ctx, run, run.State, func(_ *envtx.Tx, run *policy.Run) error {
			run.Delay = w.catalog.Mask.String(d.Why)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return storage.RetryAfter(cmp.Or(d.After, min(max(age/2, 200*time.Millisecond), 4*time.Second)))
}
