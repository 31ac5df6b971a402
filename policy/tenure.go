package policy

import (
	"math"
	"slices"
)

// A run is stored under the name that its environment had then, and names can change or be given away.

// Tenure is the runs that an environment had under one name: those after After, and up to Last.
type Tenure struct {
	Name  string `json:"name"`
	After int64  `json:"after,omitempty"`
	Last  int64  `json:"last"`
}

// Tenures returns them all. The present one comes last, and has no end.
func (e *Environment) Tenures() []Tenure { return e.tenuresUpTo(math.MaxInt64) }

func (e *Environment) tenuresUpTo(run int64) []Tenure {
	return append(slices.Clip(e.Formerly), Tenure{Name: e.Name, After: e.NamedAfterRun, Last: run})
}

// FormerNames returns the other names under which the infrastructure was managed.
func (e *Environment) FormerNames() (names []string) {
	for _, t := range e.Formerly {
		if t.Name != e.Name {
			names = append(names, t.Name)
		}
	}
	return unique(names)
}

// Owns reports whether the run was of this environment's infrastructure, under whichever name.
func (e *Environment) Owns(r *Run) bool {
	return slices.ContainsFunc(e.Tenures(), func(t Tenure) bool { return r.Env == t.Name && t.After < r.ID && r.ID <= t.Last })
}

// sharesHistory reports whether the run was of the environment's branch, or of one whose history that has resumed.
func (e *Environment) sharesHistory(r *Run) bool {
	return r.Repo == e.Repo && r.Branch == e.Branch || r.First != "" && r.First == e.First
}
