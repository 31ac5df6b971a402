package policy

import "fmt"

// markPartial leaves the environment part-applied, unless the run only repeated some of the settled commit's playbook.
func (e *Environment) markPartial(r *Run) {
	repeated := e.Settled == Version{Commit: r.Commit, Settings: r.Settings} && (r.Plan == nil || r.Plan.Empty())
	if repeated {
		return
	}
	if !e.PartApplied || e.PartialRun != 0 {
		e.PartialRun = r.ID
	}
	e.PartApplied = true
	e.DestroyedBy = 0
	if e.RolledBack != nil { // someone has begun to roll forward
		e.RolledBack.Head = ""
	}
}

// markUnfinished is for an apply that began and did not succeed.
func (e *Environment) markUnfinished(r *Run) {
	e.HalfUndone = e.HalfUndone || r.Request.Kind == AskRollback || r.Request.Kind == AskDestroy
	e.PartApplied = true
	e.PartialRun = 0
	e.DestroyedBy = 0
}

// completes reports whether r is the remainder of the partial run that alone keeps the environment part-applied.
// That run was approved for the same commits, so if r finds nothing left to do, they are applied.
func (r *Run) completes(env *Environment) bool {
	return env.PartialRun != 0 && r.Request.Remainder == env.PartialRun
}

// whyPartApplied completes a sentence about a part-applied environment.
func (e *Environment) whyPartApplied() string {
	if e.PartialRun != 0 {
		return fmt.Sprintf("run %d was a partial one, and its remainder is not applied", e.PartialRun)
	}
	return "its last apply did not finish"
}
