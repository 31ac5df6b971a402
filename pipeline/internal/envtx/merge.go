package envtx

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// store saves a run. A new one may join a merge, and a merge follows each change in its runs.
func (tx *Tx) store(run *policy.Run) (err error) {
	fresh := run.ID == 0
	if fresh {
		var previous *policy.Run
		if tx.Env.LastRun != 0 {
			if previous, err = tx.Store.Run(tx.Ctx, tx.Env.LastRun); err != nil {
				return err
			}
		}
		tx.JoinMerge(run, previous)
	}
	if err := tx.Store.SaveRun(tx.Ctx, run); err != nil || run.Merge == 0 {
		return err
	}
	if fresh {
		if err := tx.Store.AddToMerge(tx.Ctx, run); err != nil {
			return err
		}
	}
	return tx.Store.EnqueueOnce(tx.Ctx, storage.MergeJob{Merge: run.Merge})
}

// stopMergeAtFailure ends the wave of Approve all when a run fails after its approval. Those that were about to apply
// are stopped in the same transaction. The others can start only in a transaction that looks at the wave.
func (tx *Tx) stopMergeAtFailure() error {
	for _, t := range tx.runs {
		if t.run.Merge != 0 && t.underWay && t.run.Failed() {
			return tx.stopMerge(t.run)
		}
	}
	return nil
}

// underWay reports a run that is approved, and has yet to be applied and verified.
func underWay(run *policy.Run) bool {
	return run.State == policy.Approved || run.State == policy.Applying || run.Verification.Outcome == policy.VerificationRunning
}

func (tx *Tx) stopMerge(failed *policy.Run) error {
	merge, err := tx.Store.Merge(tx.Ctx, failed.Merge)
	if err != nil {
		return err
	}
	merge.Failures = append(merge.Failures, failed.ID)
	if err := tx.Store.SaveMerge(tx.Ctx, merge); err != nil {
		return err
	}
	approved, err := tx.Store.ApprovedInMerge(tx.Ctx, merge.ID)
	for _, env := range approved {
		if err == nil && env != failed.Env {
			err = tx.Update(env, (*Tx).KeepOrLoseTurn)
		}
	}
	return err
}

// KeepOrLoseTurn takes back what Approve all gave the open run, if that can no longer be kept.
func (tx *Tx) KeepOrLoseTurn() error {
	_, err := tx.keepsTurn()
	return err
}

// TakeTurnIfKept lets the open run go, if Approve all has queued it and nothing stands in its way.
func (tx *Tx) TakeTurnIfKept() error {
	run, err := tx.keepsTurn()
	if run == nil || err != nil {
		return err
	}
	return tx.TakeTurn(run)
}

// keepsTurn returns the open run, provided that Approve all has approved it and that this still counts.
func (tx *Tx) keepsTurn() (*policy.Run, error) {
	run, err := tx.OpenRun()
	if err != nil || run == nil || !run.AwaitsTurn() {
		return nil, err
	}
	why, err := tx.whyNoTurn(run, run.Wave())
	if err != nil || why == "" {
		return run, err
	}
	return nil, tx.LoseTurn(run, why)
}

// whyNoTurn is the gate's WhyNoTurn, with the merge and the awaited runs as they are in this transaction.
func (tx *Tx) whyNoTurn(run *policy.Run, wave int) (string, error) {
	merge, err := tx.Store.Merge(tx.Ctx, run.Merge)
	if err != nil {
		return "", err
	}
	verdict := tx.Judge(run)
	awaited := map[int64]*policy.Run{}
	for _, id := range verdict.Awaited() {
		if id == 0 {
			continue
		}
		if awaited[id], err = tx.Store.Run(tx.Ctx, id); err != nil {
			return "", fmt.Errorf("run %d waits for another: %w", run.ID, err)
		}
	}
	return tx.WhyNoTurn(run, verdict, merge, wave, awaited), nil
}

// DecideWithAll is Decide for one run of an Approve all.
func (tx *Tx) DecideWithAll(run *policy.Run, click policy.Click) error {
	if _, err := tx.Permit(run, click); err != nil {
		return err
	}
	why, err := tx.whyNoTurn(run, click.Wave)
	if err != nil {
		return err
	}
	if why != "" {
		return policy.Refusal(why)
	}
	return tx.Add(tx.Decide(run, click))
}

// outlasts reports whether a dependent's run keeps its plan, after the apply that this transaction has ended.
func (tx *Tx) outlasts(dependent *Tx, last *policy.Run) bool {
	return slices.ContainsFunc(tx.runs, func(t *tracked) bool {
		return t.run.State == policy.Applied && t.moved && dependent.Outlasts(last, t.run)
	})
}
