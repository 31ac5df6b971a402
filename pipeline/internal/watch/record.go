package watch

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Record returns the set in a form that can be stored. Equal sets give equal records.
func (s *Set) Record() *policy.WatchRecord {
	return &policy.WatchRecord{
		Trees:   slices.Sorted(maps.Keys(s.roots)),
		Steps:   slices.Sorted(maps.Keys(s.steps)),
		Include: globsOf(slices.Collect(maps.Keys(s.globs))),
		Exclude: globsOf(s.exclude),
	}
}

// RecordWithoutCode leaves out what only the code names, modules aside. That is what the first release watched.
func (s *Set) RecordWithoutCode() *policy.WatchRecord {
	record := &policy.WatchRecord{Steps: slices.Sorted(maps.Keys(s.steps)), Exclude: globsOf(s.exclude)}
	var globs []pattern
	for p, reasons := range s.reasons {
		switch {
		case !slices.ContainsFunc(reasons, reason.bySettings):
			record.Steps = slices.DeleteFunc(record.Steps, func(step string) bool { return step == p.base })
		case p.glob == "":
			record.Trees = append(record.Trees, p.base)
		default:
			globs = append(globs, p)
		}
	}
	slices.Sort(record.Trees)
	record.Include = globsOf(globs)
	return record
}

func (c reason) bySettings() bool {
	return !c.guess && (c.file == "" || path.Base(c.file) == "ansible.cfg" || strings.HasPrefix(c.what, "module "))
}

// Recorded returns a set that contains what the recorded one did. It does not know for which tool, or why.
func Recorded(record *policy.WatchRecord) *Set {
	s := &Set{roots: map[string]tools{}, steps: map[string]tools{}, globs: map[pattern]tools{}}
	for _, name := range record.Trees {
		s.roots[name] = bothTools
	}
	for _, name := range record.Steps {
		s.steps[name] = bothTools
	}
	for _, g := range record.Include {
		s.globs[pattern{base: g.Base, glob: g.Pattern}] = bothTools
	}
	for _, g := range record.Exclude {
		s.exclude = append(s.exclude, pattern{base: g.Base, glob: g.Pattern})
	}
	return s
}

func globsOf(patterns []pattern) (globs []policy.Glob) {
	for _, p := range patterns {
		globs = append(globs, policy.Glob{Base: p.base, Pattern: p.glob})
	}
	slices.SortFunc(globs, func(a, b policy.Glob) int {
		return cmp.Or(cmp.Compare(a.Base, b.Base), cmp.Compare(a.Pattern, b.Pattern))
	})
	return globs
}
