package envtx

import (
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// followFleet redraws what offers Catch up, when the hosts that are behind have changed.
func (tx *Tx) followFleet(before *policy.Environment) error {
	if slices.Equal(tx.Env.Playbook.Behind, before.Playbook.Behind) {
		return nil
	}
	runs := map[int64]bool{}
	for _, host := range before.Playbook.Behind {
		runs[host.Run] = true
	}
	for run := range runs {
		if err := tx.show(run); err != nil {
			return err
		}
	}
	if report := tx.Env.Drift.Report; report != 0 {
		return tx.Enqueue(storage.ReportJob{Report: report})
	}
	return nil
}
