package policy

import (
	"cmp"
	"fmt"
)

// prepareDestroy takes the settled commit, which has the root even if the branch has lost it, and brings no new code.
func (g Gate) prepareDestroy(past Past) (commit string, err error) {
	if g.Env.DestroyedBy != 0 {
		return "", refuse("%s was destroyed by run %d, and nothing has been applied since.", g.Env.Name, g.Env.DestroyedBy)
	}
	return cmp.Or(g.Env.Settled.Commit, g.Env.lastPlanned(past.Runs)), nil
}

// lastPlanned returns the newest commit that is known to have the root, for an environment that has settled none.
func (e *Environment) lastPlanned(runs []*Run) string {
	for _, r := range runs {
		if r.Plan != nil && r.Settings == e.Noticed.Settings && r.Repo == e.Repo && r.Branch == e.Branch {
			return r.Commit
		}
	}
	return e.Noticed.Commit
}

// markDestroyed keeps the applied commit, so that a run which builds the environment again has the right authors.
// Drift checks stop, since they would find everything missing.
func (e *Environment) markDestroyed(r *Run) {
	e.DestroyedBy = r.ID
	e.PartApplied = false
	e.PartialRun = 0
	e.HalfUndone = false
	e.CheckAfterFreeze = false
	e.Drift = Drift{ScheduleText: e.Drift.ScheduleText, NextAt: e.Drift.NextAt}
}

func (e *Environment) destroyedNote() string {
	return fmt.Sprintf("Destroyed by run %d, and not checked for drift.", e.DestroyedBy)
}
