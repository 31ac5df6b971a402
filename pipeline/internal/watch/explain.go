package watch

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/policy"
)

// place is a line of a file. The line is 0 if it is not known, and the file is empty for the settings.
type place struct {
	file string
	line int
}

// reason is why a path is watched.
type reason struct {
	tools tools
	what  string // that names the path: a setting, a function, an argument
	place
	guess bool // the code may never read it
	holds bool // it is a folder around a path that could not be worked out
}

func (c reason) guessed() reason {
	c.guess = true
	return c
}

func (c reason) around() reason {
	c.holds = true
	return c.guessed()
}

func (c reason) marks() tools {
	if c.guess {
		return c.tools
	}
	return c.tools | needed
}

func (c reason) String() string {
	why := c.what
	if c.file != "" {
		why += " in " + c.file
	}
	if c.line > 0 {
		why += fmt.Sprint(":", c.line)
	}
	if c.holds {
		return "may hold what " + why + " reads"
	}
	return why
}

// Explain returns what is watched and why, sorted by path. It leaves out what a folder above covers for the same tools.
// The user's exclusions are listed with their "!", for no tool.
func (s *Set) Explain() []policy.WatchedPath {
	var list []policy.WatchedPath
	for p, reasons := range s.reasons {
		covered := s.above(p)
		for _, c := range reasons {
			if c.tools&^covered == 0 || s.excludes(p.base) {
				continue
			}
			covered |= c.tools
			list = append(list, policy.WatchedPath{
				Path: path.Join(p.base, p.glob), Terraform: c.tools&terraformTool != 0, Ansible: c.tools&ansibleTool != 0, Why: c.String(),
			})
		}
	}
	for _, p := range s.exclude {
		list = append(list, policy.WatchedPath{Path: "!" + path.Join(p.base, p.glob), Why: "excluded by watch"})
	}
	slices.SortFunc(list, func(a, b policy.WatchedPath) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Why, b.Why))
	})
	return slices.Compact(list)
}

// above returns the tools for which a wider folder is watched.
func (s *Set) above(p pattern) (covered tools) {
	for _, folder := range append(slices.Collect(lineage(p.base)), ".") {
		if folder != p.base || p.glob != "" {
			covered |= s.roots[folder]
		}
	}
	return covered
}

const maxReferences = 20

// Reference is a watched File that names a Path which the user has excluded. Both are relative to the repository's root.
type Reference struct{ File, Path string }

func (r *resolver) noteIfHidden(name string, c reason) {
	if c.file != "" && r.set.excludes(name) {
		r.set.hidden[Reference{File: c.file, Path: name}] = true
	}
}

// Unwatched returns the first few paths of tree that the code names, but that an exclusion keeps out of the workspace.
func (s *Set) Unwatched(tree *git.Tree) ([]Reference, error) {
	r := &resolver{tree: tree, set: &Set{}} // which follows excluded links too
	var found []Reference
	for reference := range s.hidden {
		if actual, ok := r.locate(reference.Path, 0); ok && len(tree.Under(actual)) > 0 {
			found = append(found, reference)
		}
	}
	slices.SortFunc(found, func(a, b Reference) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Path, b.Path)) })
	return found[:min(len(found), maxReferences)], r.err
}
