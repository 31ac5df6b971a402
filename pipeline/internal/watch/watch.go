package watch

import (
	"bytes"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// Spec is what an environment's settings name. Paths are clean, slash-separated and relative to the repository's root.
type Spec struct {
	TerraformDir string // "" for no Terraform, "." for the root
	Workspace    string
	VarFiles     []string // one that is on the server is absolute
	AnsibleDir   string   // likewise
	Playbooks    []string
	Inventories  []string // one that is on the server is absolute
	AnsibleArgs  []string // as written
	Generated    []string // files that are written into the workspace before Ansible runs
	Requirements []string
	AnsibleFiles []string // such as the vault password file
	Watch        []string // doublestar patterns; a folder means all below it; "!" removes, and wins
	Commands     []Command
	Env          map[string]string
	Secrets      []string // the names of further variables of the environment
}

// tools is the set of tools that a path can affect.
type tools uint8

const (
	terraformTool tools = 1 << iota
	ansibleTool
	// needed marks a path that is more than a guess, so that a workspace without it would be wrong.
	needed
	bothTools = terraformTool | ansibleTool
)

// Set is the watched paths of one environment at one commit. It is safe for concurrent use.
type Set struct {
	// Missing holds the Terraform root if it has no configuration, and each playbook that is absent.
	Missing []string
	// Unsupported is the file of Terragrunt's that stands in the place of a root, if plangate cannot run it.
	Unsupported string
	// Dependencies are the folders of the units that the root, if it is a Terragrunt unit, names as such.
	Dependencies []string
	RemoteStates []RemoteState

	roots map[string]tools // watched with all that is below them
	// steps lead to the roots. Most are folders, which Git never reports; as a link or a submodule, one matters.
	steps   map[string]tools
	globs   map[pattern]tools
	exclude []pattern
	hidden  map[Reference]bool
	reasons map[pattern][]reason
}

// Contains reports whether a file's path is watched, whether or not the file exists.
func (s *Set) Contains(path string) bool { return s.affects(path) != 0 }

// ContainsAny is Contains for a sorted list. It reads only the parts that could be watched, as the list may be a whole repository.
func (s *Set) ContainsAny(sorted []string) bool {
	if len(sorted) <= len(s.steps) {
		return slices.ContainsFunc(sorted, s.Contains)
	}
	for name := range s.steps {
		if _, found := slices.BinarySearch(sorted, name); found && s.Contains(name) {
			return true
		}
	}
	return slices.ContainsFunc(s.folders(), func(folder string) bool {
		if folder == "." {
			return slices.ContainsFunc(sorted, s.Contains)
		}
		from, _ := slices.BinarySearch(sorted, folder)
		to, _ := slices.BinarySearch(sorted, folder+string('/'+1))
		return slices.ContainsFunc(sorted[from:to], s.Contains)
	})
}

// folders are the files and folders in which all is that is watched, but for the steps.
func (s *Set) folders() []string {
	folders := slices.Collect(maps.Keys(s.roots))
	for p := range s.globs {
		folders = append(folders, p.base)
	}
	return folders
}

// Scope reports which tools the changed paths can affect. A path of Spec.Watch affects both.
func (s *Set) Scope(changed []string) (terraform, ansible bool) {
	var affected tools
	for _, name := range changed {
		affected |= s.affects(name)
	}
	return affected&terraformTool != 0, affected&ansibleTool != 0
}

// Files returns the watched entries of a tree, sorted by path.
// It leaves out a submodule or an LFS file that is watched only on a guess, which is not worth fetching.
func (s *Set) Files(tree *git.Tree) []git.Entry {
	var files []git.Entry
	for name := range s.steps {
		if e, ok := tree.Lookup(name); ok {
			files = append(files, e)
		}
	}
	for _, folder := range s.folders() {
		files = append(files, tree.Under(folder)...)
	}
	slices.SortFunc(files, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(slices.Compact(files), func(e git.Entry) bool {
		affected := s.affects(e.Path)
		return affected == 0 || affected&needed == 0 && unfetched(tree, e)
	})
}

var isPointer git.Extractor[bool] = func(_ string, content []byte) bool {
	return bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/v1"))
}

func unfetched(tree *git.Tree, e git.Entry) bool {
	const shortestPointer, longestPointer = 120, 1024
	if e.Kind == git.Submodule || e.Size < shortestPointer || e.Size > longestPointer {
		return e.Kind == git.Submodule
	}
	pointer, _ := git.Extract(tree, &isPointer, e) // an unreadable file stays, and fails the workspace
	return pointer
}

func (s *Set) affects(name string) tools {
	affected := s.steps[name] | s.roots["."]
	for folder := range lineage(name) {
		affected |= s.roots[folder]
	}
	for p, matched := range s.globs {
		if p.matches(name) {
			affected |= matched
		}
	}
	if affected == 0 || s.excludes(name) {
		return 0
	}
	return affected
}

func (s *Set) excludes(name string) bool {
	return slices.ContainsFunc(s.exclude, func(p pattern) bool { return p.matches(name) })
}

// lineage yields "a/b/c", "a/b" and "a".
func lineage(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(name); end > 0 && yield(name[:end]); {
			end = strings.LastIndexByte(name[:end], '/')
		}
	}
}

// from returns a path as written in a file of dir. An absolute one stays so, and is thus outside the repository.
func from(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}
