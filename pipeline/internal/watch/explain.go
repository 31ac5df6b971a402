package watch

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/policy"
)

// place is a line of a file. The line is 0 if it is not known, and the file is empty for the settings.
type place struct {
	file string
	line int
}

// claim is why a path is watched.
type claim struct {
	tools tools
	what  string // that names the path: a setting, a function, an argument
	place
	guess bool // the code may never read it
	holds bool // it is a folder around a path that could not be worked out
}

func (c claim) guessed() claim {
	c.guess = true
	return c
}

func (c claim) around() claim {
	c.holds = true
	return c.guessed()
}

func (c claim) marks() tools {
	if c.guess {
		return c.tools
	}
	return c.tools | needed
}

func (c claim) String() string {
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
	for p, claims := range s.claims {
		covered := s.above(p)
		for _, c := range claims {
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
