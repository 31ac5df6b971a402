package policy

import "maps"

// Roots is what has been found on the branches for the configuration's templates. Every node makes the same
// environments of it. A value is never changed once it is in use.
type Roots struct {
	Version string            `json:"version,omitempty"` // another after each change
	Changes int64             `json:"changes,omitempty"`
	Surveys map[string]Survey `json:"surveys,omitempty"` // by a branch and a pattern of folders
}

// Survey is the roots that match one pattern of folders on one branch.
type Survey struct {
	// Baseline is the branch's head at the first look. Only what was there then is a first sight.
	Baseline string          `json:"baseline"`
	Roots    map[string]Root `json:"roots,omitempty"` // by folder
}

// Root is a folder that matches.
type Root struct {
	Found  int64    `json:"found"`            // in which change: of two that want one name or secret, the earlier has it
	Barred []string `json:"barred,omitempty"` // the names that had another's history when it came
	Left   []string `json:"left,omitempty"`   // once it has gone: its environments whose resources live on
}

// Has reports whether the root was on the branch at the last look.
func (s Survey) Has(dir string) bool {
	root, known := s.Roots[dir]
	return known && len(root.Left) == 0
}

// Next returns a copy to make the next change in.
func (r Roots) Next(version string) Roots {
	next := Roots{Version: version, Changes: r.Changes + 1, Surveys: map[string]Survey{}}
	for key, survey := range r.Surveys {
		roots := map[string]Root{}
		maps.Copy(roots, survey.Roots)
		next.Surveys[key] = Survey{Baseline: survey.Baseline, Roots: roots}
	}
	return next
}

// MayHaveResources reports whether anything that the environment made, or found, may still exist.
func (e *Environment) MayHaveResources() bool {
	made := e.Lineage != "" || e.Applied.Commit != ""
	return made && e.DestroyedBy == 0 || e.PartApplied || e.LockedByRun != 0
}

// Since returns the commit after which an environment's history is unaccounted for, given the last that is.
// One whose root appeared later answers for all that followed First, and not for First itself.
func (e *Environment) Since(accounted string) string {
	if accounted == "" && e.Appeared {
		return e.First
	}
	return accounted
}
