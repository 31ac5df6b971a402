package envtx

import (
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// verifiedEvent records how a round of verification ended.
const verifiedEvent storage.EventKind = "verification"

// Verified records how a run's checks went, unless they were no longer awaited. problem is why none could run.
func (tx *Tx) Verified(id int64, checks []policy.Guardrail, problem string) error {
	run, err := tx.Run(id)
	if err != nil || !tx.RecordVerification(run, checks, problem) {
		return err
	}
	_, err = tx.auditRun(run, storage.Event{Kind: verifiedEvent, Text: run.Verification.String()})
	return err
}

// updateProbations follows every step, since a change in an earlier environment, the clock or a reload can end one.
func (tx *Tx) updateProbations() error {
	if tx.Config == nil || tx.standingBy || !tx.UpdateProbations() {
		return nil
	}
	expired, err := tx.LastRun()
	if err != nil {
		return err
	}
	if err := tx.Add(tx.ReplanAfterProbation(expired), nil); err != nil {
		return err
	}
	return tx.saveRuns()
}

// followProbation redraws the card of a run whose probation has moved on, and queues its checks.
func (tx *Tx) followProbation(before *policy.Environment) error {
	now := tx.Env.Probation
	earlierMoved := !slices.EqualFunc(tx.Env.EarlierProbations, before.EarlierProbations, policy.Probation.Equal)
	tx.probationsMoved = earlierMoved || !now.Equal(before.Probation)
	if now.Equal(before.Probation) {
		return nil
	}
	if err := tx.show(before.Probation.Run); err != nil || now.Stage != policy.Verifying {
		return err
	}
	return tx.queue(storage.Applying)
}
