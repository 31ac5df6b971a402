package policy

import "fmt"

func (g Gate) judgeLocked(r *Run, _ *Verdict) []Finding {
	if g.Env.LockedByRun == 0 || r.Request.Kind == AskUnlock {
		return nil
	}
	return []Finding{Stop.finding(topicLocked, "%s", g.Env.LockReason())}
}

// LockReason says why nothing runs in the environment, or is empty.
func (e *Environment) LockReason() string {
	if e.LockedByRun == 0 {
		return ""
	}
	return fmt.Sprintf("Nobody knows how run %d ended. An admin has to look at the state, then run /plangate clear %s.", e.LockedByRun, e.Name)
}

func (g Gate) askClear() error {
	if g.Env.LockedByRun == 0 {
		return refuse("%s has no interrupted apply to clear.", g.Env.Name)
	}
	g.Env.LockedByRun = 0
	return nil
}
