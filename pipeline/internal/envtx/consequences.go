package envtx

import (
	"errors"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Enqueue adds a job that starts when the transaction commits.
func (b Batch) Enqueue(job storage.Job) error { return b.Store.Enqueue(b.Ctx, job) }

func (tx *Tx) show(run int64) error {
	if run == 0 {
		return nil
	}
	return tx.Enqueue(storage.ShowJob{Run: run})
}

// QueueWork queues whatever the environment still needs from its tools, such as a drift check that gave way.
func (tx *Tx) QueueWork() error {
	switch run, err := tx.OpenRun(); {
	case err != nil:
		return err
	case tx.Env.UninspectedRun != 0, tx.Env.AwaitsVerification() != 0, run != nil && run.State == policy.Applying:
		return tx.queue(storage.Applying)
	case run != nil && run.NeedsWork():
		return tx.queueWorkFor(run)
	case tx.Env.Drift.Pending:
		return tx.queue(storage.Checking)
	default:
		return nil
	}
}

func (tx *Tx) queueWorkFor(run *policy.Run) error {
	switch run.State {
	case policy.Approved:
		return tx.queue(storage.Applying)
	case policy.Planning:
		return tx.queue(storage.Planning)
	default:
		return nil
	}
}

func (tx *Tx) queue(urgency storage.Urgency) error {
	if tx.Config == nil {
		return nil
	}
	return tx.Enqueue(storage.WorkJob{Env: tx.Env.Name, Queue: string(tx.Config.Queue), Urgency: urgency})
}

// releaseIfReady lets a run that needs no further approval go, whichever step it was that opened its gate.
// Of any other, it reminds those who are needed.
func (tx *Tx) releaseIfReady() error {
	run, err := tx.OpenRun()
	if err != nil || run == nil || tx.standingBy {
		return err
	}
	if err := tx.Release(run); err != nil {
		return err
	}
	tx.Remind(run)
	return tx.saveRuns()
}

// followUp passes on a change in the environment to all that shows it.
func (tx *Tx) followUp(before *policy.Environment) error {
	env := tx.Env
	if err := errors.Join(tx.followProbation(before), tx.followFleet(before)); err != nil {
		return err
	}
	if env.Drift.Pending && !before.Drift.Pending {
		if err := tx.queue(storage.Checking); err != nil {
			return err
		}
	}
	if env.Frozen != before.Frozen || env.LockedByRun != before.LockedByRun || (env.Freeze == nil) != (before.Freeze == nil) {
		if err := tx.show(env.LastRun); err != nil {
			return err
		}
	}
	old := before.Drift.Report
	buttonMayHaveDied := old != env.Drift.Report || env.Settled != before.Settled || env.LastRun != before.LastRun
	if old != 0 && buttonMayHaveDied {
		return tx.Enqueue(storage.ReportJob{Report: old})
	}
	return nil
}

// NotifyDependents redraws, or plans again, the environments that have this one in `after` or read its state.
func (tx *Tx) NotifyDependents() error {
	if tx.Config == nil {
		return nil
	}
	applied := slices.ContainsFunc(tx.runs, func(t *tracked) bool { return t.run.OutdatesLater() && t.moved })
	newOutputs := slices.IndexFunc(tx.runs, func(t *tracked) bool { return t.moved && t.run.MayHaveChangedOutputs() })
	readers, err := tx.readers()
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(tx.Config.Dependents, readers)))) {
		err := tx.Update(name, func(dependent *Tx) error {
			last, err := dependent.LastRun()
			if err != nil || last == nil {
				return err
			}
			if newOutputs >= 0 && slices.Contains(readers, name) {
				run := tx.runs[newOutputs].run
				dependent.Env.InheritCommits(run)
				if run.Result.Terraform == policy.Fully { // even if its playbook then failed: the next plan shows no new output
					return dependent.Add(dependent.OutputsChanged(last, tx.Env.Name))
				}
			}
			isOrdered := slices.ContainsFunc(dependent.Upstream, func(up *policy.Environment) bool { return up.Name == tx.Env.Name })
			if !isOrdered && !last.TooEarly() {
				return nil
			}
			if applied && !tx.outlasts(dependent, last) {
				return dependent.Add(dependent.UpstreamApplied(last, tx.Env.Name))
			}
			return dependent.show(last.ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveAttributions stores the answers that were given or seconded. A new one may open another environment's gate.
func (tx *Tx) saveAttributions(before policy.Attributions) error {
	for id, a := range tx.Attributions {
		if old, known := before[id]; !known || old.Seconded != a.Seconded {
			if err := tx.Store.SaveAttribution(tx.Ctx, a); err != nil {
				return err
			}
		}
	}
	if len(before) == len(tx.Attributions) {
		return nil
	}
	states, err := tx.Store.OpenStates(tx.Ctx)
	for env := range states {
		if err == nil && env != tx.Env.Name {
			err = tx.Update(env, func(other *Tx) error { return other.show(other.Env.LastRun) })
		}
	}
	return err
}
