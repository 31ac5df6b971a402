package watch

import (
	"fmt"
	"path"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// maxLinks is as many links as Linux follows in one path. It also ends a loop.
const maxLinks = 40

var linkTarget git.Extractor = func(_ string, content []byte) []string { return []string{string(content)} }

// resolver grows a Set. Its first error sticks.
type resolver struct {
	tree    *git.Tree
	set     *Set
	modules map[string]bool // folders already read, and whether they hold configuration
	err     error
}

// Resolve returns the paths that spec watches in tree.
func Resolve(tree *git.Tree, spec Spec) (*Set, error) {
	set := &Set{spec: spec, roots: map[string]tools{}, steps: map[string]tools{}, claims: map[pattern][]claim{}}
	r := &resolver{tree: tree, set: set, modules: map[string]bool{}}
	if err := r.addPatterns(spec.Watch); err != nil {
		return nil, err
	}
	r.addTerraform(spec)
	r.addAnsible(spec)
	if r.err != nil {
		return nil, r.err
	}
	return set, nil
}

func (r *resolver) addPatterns(watch []string) error {
	byWatch := claim{tools: bothTools, why: "watch"}
	var include []pattern
	for _, written := range watch {
		text, removes := strings.CutPrefix(written, "!")
		patterns, valid := readings(path.Clean(text))
		if text == "" || !valid && len(r.tree.Under(patterns[0].base)) == 0 {
			return fmt.Errorf(`watch: %q is neither a path of the repository nor a valid pattern; write \[ and \{ to mean those characters`, written)
		}
		if removes {
			r.set.exclude = append(r.set.exclude, patterns...)
		} else {
			include = append(include, patterns...)
		}
	}
	// Only now, so that no excluded link is followed.
	for _, p := range include {
		if p.glob == "" {
			r.add(p.base, byWatch)
		} else if base, ok := r.locate(p.base, bothTools); ok {
			p.base = base
			r.set.include = append(r.set.include, p)
			r.set.claims[p] = append(r.set.claims[p], byWatch)
			for _, e := range r.tree.Under(base) {
				if e.Kind == git.Symlink && p.matches(e.Path) {
					r.add(e.Path, byWatch)
				}
			}
		}
	}
	return nil
}

// add watches a file or folder, the links on the way to it, and the targets of the links in it.
// It returns where that really is, unless it is outside the repository.
func (r *resolver) add(name string, c claim) (string, bool) {
	affected := c.tools
	actual, ok := r.locate(name, affected)
	if !ok || r.set.roots[actual]&affected == affected {
		return actual, ok
	}
	r.set.roots[actual] |= affected
	r.set.claims[pattern{base: actual}] = append(r.set.claims[pattern{base: actual}], c)
	for _, e := range r.tree.Under(actual) {
		if e.Kind == git.Symlink {
			r.add(e.Path, claim{tools: c.tools, why: "the link " + e.Path, guess: c.guess})
		}
	}
	return actual, true
}

// locate walks a path as the kernel would in a workspace, and watches each step for the affected tools, if any.
// It fails for a path that leaves the repository, loops, or needs an excluded link. The path need not exist.
func (r *resolver) locate(name string, affected tools) (string, bool) {
	if name == "" || path.IsAbs(name) {
		return "", false
	}
	at, ahead, links := ".", strings.Split(name, "/"), 0
	for len(ahead) > 0 {
		next := path.Join(at, ahead[0])
		ahead = ahead[1:]
		if next == ".." {
			return "", false
		}
		if affected != 0 {
			r.set.steps[next] |= affected
		}
		e, exists := r.tree.Lookup(next)
		if !exists || e.Kind != git.Symlink {
			at = next
			continue
		}
		links++
		target := r.extract(&linkTarget, e)
		if len(target) == 0 || path.IsAbs(target[0]) || links > maxLinks || r.set.excludes(next) {
			return "", false
		}
		ahead = append(strings.Split(target[0], "/"), ahead...)
	}
	return at, true
}

// file returns the file that a workspace would have at name, behind any links.
func (r *resolver) file(name string) (git.Entry, bool) {
	actual, ok := r.locate(name, 0)
	if !ok || r.set.excludes(actual) {
		return git.Entry{}, false
	}
	e, ok := r.tree.Lookup(actual)
	return e, ok && e.Kind != git.Submodule
}

// inSubmodule reports whether name is hidden in a watched submodule. That is not a path that vanished,
// and building the workspace says what to do about it.
func (r *resolver) inSubmodule(name string) bool {
	actual, _ := r.locate(name, 0)
	for folder := range lineage(actual) {
		if e, ok := r.tree.Lookup(folder); ok && e.Kind == git.Submodule {
			return r.set.Contains(folder)
		}
	}
	return false
}

func (r *resolver) extract(extractor *git.Extractor, e git.Entry) []string {
	if r.err != nil {
		return nil
	}
	var found []string
	found, r.err = r.tree.Extract(extractor, e)
	return found
}
