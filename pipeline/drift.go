package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

var errGiveWay = errors.New("a run needs the environment")

type driftChecker struct {
	db      *envtx.DB
	notices *noticer
	tools   *tools
	screens screener
	leases  *lease.Keeper
}

// check compares reality with the settled commit, if a check is pending. It stores nothing with any run,
// so a waiting card is none the wiser. It gives way to a run that has work to do, and stays pending.
func (d *driftChecker) check(ctx context.Context, env *catalog.Environment, held storage.Lease) error {
	gate, err := d.db.Gate(ctx, env.Name)
	if err != nil || !gate.Env.Drift.Pending {
		return err
	}
	giveWay := func(ctx context.Context) error { return d.reasonToGiveWay(ctx, env) }
	// Just after a restart with other settings, the run that they start comes first.
	overtaken := gate.Env.Noticed.Settings != env.SettingsHash && d.notices.notice(ctx, env.Name) == nil && giveWay(ctx) != nil
	if overtaken {
		return nil
	}
	var found policy.PreviewResult
	result := policy.Result{Failure: gate.DriftCheckBlocker()}
	if result.Failure == nil {
		cutShort, err := d.leases.KeepAlive(ctx, held, giveWay, func(ctx context.Context) (err error) {
			began := time.Now()
			found, err = d.previewSettled(ctx, env, gate.Env)
			return d.tools.branches[env.Name].BlameMirror(ctx, began, err)
		})
		switch {
		case cutShort:
			return ctx.Err()
		case errors.Is(err, errFrozen):
			return d.db.Update(ctx, env.Name, checkAfterFreeze)
		case errors.Is(err, source.ErrMirrorDamaged):
			return storage.RetryAfter(time.Second)
		case err != nil:
			result = outcome.Of(err, d.db.InForce().Mask).Result
			if !result.Unknown {
				result.Failure.Next = policy.AfterFailedCheck
			}
		}
	}
	return d.db.Update(ctx, env.Name, func(tx *envtx.Tx) error {
		if result.Unknown {
			tx.Env.LockedByRun = tx.Env.LastRun
		}
		if tx.Env.Settled != gate.Env.Settled || tx.Config == nil || tx.Config.SettingsHash != env.SettingsHash {
			return nil // it stays pending
		}
		return d.record(tx, found, result.Failure)
	})
}

func (d *driftChecker) reasonToGiveWay(ctx context.Context, env *catalog.Environment) error {
	switch run, err := d.db.Store.OpenRun(ctx, env.Name); {
	case err != nil: // one may be waiting, and the check stays pending
		d.db.Log.Warn("a drift check gives way, since the database cannot be read", "env", env.Name, "error", err)
		return err
	case run != nil && run.NeedsWork():
		return errGiveWay
	default:
		return d.leases.ShuttingDown(ctx)
	}
}

func (d *driftChecker) previewSettled(
	ctx context.Context,
	env *catalog.Environment,
	history *policy.Environment,
) (found policy.PreviewResult, err error) {
	if history.Settled.Settings != env.SettingsHash {
		return found, errors.New("the settings changed, and the branch has not been read since")
	}
	defer d.db.Metrics.Time(metrics.DriftCheck)()
	checkout, err := d.tools.checkout(ctx, env, history.Settled.Commit)
	if err != nil {
		return found, err
	}
	defer checkout.Close()
	screen, err := d.screens.unattended(ctx, checkout, env.Name, env.Name, "/plangate plan "+env.Name+" puts it on a card.")
	if err != nil {
		return found, err
	}
	has := env.Tools()
	scope := policy.Scope{Terraform: has.Terraform, Ansible: has.Ansible}
	session, err := d.tools.open(ctx, env, &policy.Run{ID: history.LastRun, Scope: scope})
	if err != nil {
		return found, err
	}
	defer session.Close()
	return session.Preview(ctx, checkout.Tree, checkout.Watched, screen)
}

// checkAfterFreeze puts off a check that would write to hosts.
func checkAfterFreeze(tx *envtx.Tx) error {
	tx.Env.Drift.Pending = false
	tx.Env.CheckAfterFreeze = true
	for _, requester := range tx.Env.Drift.Requesters { // they get the result too, when there is one
		err := tx.Answer(requester, tx.Env.Name+": the check waits for the freeze to end, since its playbook may change hosts even in check mode.")
		if err != nil {
			return err
		}
	}
	return nil
}

// record stores what a check found, starts any repair, and answers those who asked.
func (d *driftChecker) record(tx *envtx.Tx, found policy.PreviewResult, failure *policy.Failure) error {
	drift := &tx.Env.Drift
	last, err := tx.Store.Report(tx.Ctx, drift.Report)
	if err != nil {
		return err
	}
	report, repair := tx.RecordDriftCheck(last, found, failure)
	if repair {
		open, err := tx.OpenRun()
		if err := tx.Add(tx.Repair(report, open), err); err != nil {
			return err
		}
	}
	answer := tx.Env.Name + ": " + describeDrift(*drift, report)
	if behind := tx.Env.Playbook.Behind; len(behind) > 0 {
		answer += " Behind, and so not checked: " + behind.String() + "."
	}
	for _, requester := range drift.Requesters {
		if err := tx.Answer(requester, answer); err != nil {
			return err
		}
	}
	drift.Requesters = nil
	d.db.Log.Info("checked for drift", "env", tx.Env.Name, "found", drift.Condition)
	if report == nil {
		return nil
	}
	err = publishReport(tx, report)
	drift.Report = report.ID
	return err
}

func publishReport(tx *envtx.Tx, report *policy.Report) error {
	if report.ID == 0 {
		report.Channel = string(cmp.Or(tx.Config.Drift.Channel, tx.Config.Channel))
	}
	if err := tx.Store.SaveReport(tx.Ctx, report); err != nil {
		return err
	}
	return tx.Enqueue(storage.ReportJob{Report: report.ID})
}

func describeDrift(drift policy.Drift, report *policy.Report) string {
	switch {
	case drift.Condition == policy.Clean && drift.Unchecked > 0:
		return fmt.Sprintf("the check found no drift. Not checked: %d of Ansible's tasks, which check mode cannot predict.", drift.Unchecked)
	case drift.Condition == policy.Clean:
		return "the check found no drift."
	case drift.Condition == policy.Unfinished:
		return "it is part-applied. " + report.Failure.Summary
	case report.Failure != nil:
		return "the check failed. " + report.Failure.Summary
	case len(report.Acted()) > 0:
		return "there was drift, and the check itself changed hosts. The report in its drift channel says what."
	default:
		return "there is drift. The report in its drift channel says what."
	}
}
