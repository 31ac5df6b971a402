package watch

import (
	"cmp"
	"path"
	"slices"

	"github.com/plangate/plangate/policy"
)

// claim is why a path is watched.
type claim struct {
	tools tools
	why   string
	guess bool // the code may never read it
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
				Path: path.Join(p.base, p.glob), Terraform: c.tools&terraformTool != 0, Ansible: c.tools&ansibleTool != 0, Why: c.why,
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
