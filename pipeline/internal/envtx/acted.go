package envtx

import (
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// actedEvent records tasks that acted for real in a check.
const actedEvent storage.EventKind = "acted"

// RunActed records what a run's check did for real. began is the run as it was when the check began: it may have ended since.
func (tx *Tx) RunActed(began *policy.Run, acted []policy.Task) error {
	run, err := tx.Run(began.ID)
	if err != nil {
		return err
	}
	run.Acted.Add(began.State, acted)
	tx.Env.Playbook.Remember(acted)
	check := "the preview"
	if began.State == policy.Approved {
		check = "the recheck"
	}
	_, err = tx.auditRun(run, actedIn(check, acted))
	return err
}

// DriftCheckActed records what a drift check did for real, and keeps it for the next report.
func (tx *Tx) DriftCheckActed(acted []policy.Task) error {
	tx.Env.Drift.Acted = policy.MergeTasks(tx.Env.Drift.Acted, acted)
	tx.Env.Playbook.Remember(acted)
	return tx.AuditActs("a drift check", tx.Env.Settled.Commit, acted)
}

// AuditActs audits what a check that belongs to no run did for real.
func (tx *Tx) AuditActs(check, commit string, acted []policy.Task) error {
	e := actedIn(check, acted)
	e.Commit = commit
	_, err := tx.Audit(e)
	return err
}

func actedIn(check string, acted []policy.Task) storage.Event {
	return storage.Event{Kind: actedEvent, Text: "In " + check + ", " + strings.Join(policy.DescribeActs(acted), "; ") + "."}
}
