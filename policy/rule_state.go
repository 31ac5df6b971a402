package policy

import (
	"cmp"
	"slices"
)

// Holds, freezes and authors belong to the infrastructure. An environment is only the name by which it goes.

// StateIdentity tells one Terraform state from another. A copy has the same lineage, and the same location
// on another server is another state, so it takes both.
type StateIdentity struct {
	Location string // a hash of the backend's address and the workspace
	Lineage  string // empty while there is no state
	CopyOf   string // another environment, whose state has this lineage and another location
}

func (result PreviewResult) stateFindings(env *Environment) (findings []Finding) {
	hold := func(topic Topic, format string, args ...any) {
		findings = append(findings, Hold.finding(topic, format+" Check the backend's settings.", args...))
	}
	if result.State != nil && result.State.CopyOf != "" {
		hold(topicCopiedState, "This Terraform state has the lineage of %s's. "+
			"Either it began as a copy, or it is that same state by another address.", result.State.CopyOf)
	}
	switch {
	case !result.State.differs(env):
	case result.State.Lineage == "":
		hold(topicLineage, "The Terraform state last seen here is gone, so everything would be created anew.")
	default:
		hold(topicLineage, "This is not the Terraform state last seen here: its lineage differs.")
	}
	return findings
}

func (s *StateIdentity) lineage() string {
	if s == nil {
		return ""
	}
	return s.Lineage
}

// differs reports a state that is not the one last seen. An environment without Terraform has none to compare.
func (s *StateIdentity) differs(env *Environment) bool {
	return s != nil && env.Lineage != "" && s.Lineage != env.Lineage
}

// SharesState reports whether the state that e has just found is the other environment's.
func (e *Environment) SharesState(found StateIdentity, other *Environment) bool {
	switch {
	case other.StateLocation == "": // it has not been planned since locations are recorded
		return found.Lineage != "" && found.Lineage == other.Lineage && found.Lineage != e.Lineage
	case other.StateLocation != found.Location:
		return false
	default: // one that has no state yet may be making it now
		return other.Lineage == found.Lineage || other.Lineage == "" && e.StateLocation != found.Location
	}
}

// UseState remembers the state, unless another was seen before: that one is replaced only by an apply.
func (e *Environment) UseState(found StateIdentity) {
	if !found.differs(e) {
		e.StateLocation = found.Location
		e.Lineage = found.Lineage
	}
}

// ResemblesState reports whether e has yet to apply anything to a state that has the other environment's lineage.
func (e *Environment) ResemblesState(found StateIdentity, other *Environment) bool {
	accepted := e.Applied.Commit != "" && e.Lineage == found.Lineage
	return !accepted && found.Lineage != "" && found.Lineage == other.Lineage
}

// Inherit takes over the guards of the environment that managed the infrastructure before. It takes its history too,
// unless e has applied something: then its own accounts for its files. It reports whether it took the history.
func (e *Environment) Inherit(former Environment) (history bool) {
	own := *e
	history = own.Applied.Commit == ""
	if history {
		*e = former
		e.Name = own.Name
		e.LastRun = own.LastRun
		e.NamedAfterRun = own.NamedAfterRun
		e.Target = own.Target
		e.Origin = own.Origin
		e.NextRunCause = own.NextRunCause
		e.BranchError = own.BranchError
		e.Noticed.Settings = "" // so that the next look at the branch starts a run
		e.ExpiredFrozen = 0
		e.Drift.Report = 0 // its button names the old environment
	} else if b := former.RolledBack; b != nil { // e stays at its own commit, but not without a click
		e.RolledBack = &Rollback{Run: b.Run, To: b.To, Reversal: Reversal{Commits: b.Commits}}
	}
	e.Formerly = slices.Concat(own.Formerly, former.tenuresUpTo(former.LastRun))
	e.DestroyedBy = cmp.Or(former.DestroyedBy, own.DestroyedBy)
	e.Probation = cmp.Or(former.Probation, own.Probation)
	e.Probation.owe() // its run is the old environment's
	e.ExpiredOnProbation = 0
	e.Freeze = cmp.Or(former.Freeze, own.Freeze)
	e.LockedByRun = cmp.Or(former.LockedByRun, own.LockedByRun)
	e.PartApplied = former.PartApplied || own.PartApplied
	e.HalfUndone = former.HalfUndone || own.HalfUndone
	e.PartialRun = former.PartialRun
	if own.PartApplied {
		e.PartialRun = 0
	}
	e.Restored = former.Restored || own.Restored
	return history
}

// HandOver gives up the state to an heir. An environment that has left the configuration keeps nothing else either,
// so that its name is free for other infrastructure.
func (e *Environment) HandOver(configured bool) {
	if !configured {
		*e = Environment{Name: e.Name, LastRun: e.LastRun, NamedAfterRun: e.LastRun}
	}
	e.StateLocation = ""
	e.Lineage = ""
}
