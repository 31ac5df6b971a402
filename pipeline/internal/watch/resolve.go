package watch

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
)

const (
	// maxLinks is as many links as Linux follows in one path. It also ends a loop.
	maxLinks = 40
	// Past these bounds, code is not followed any further, and the whole repository is watched instead.
	maxWork     = 3_000_000 // for one tool of one environment; a unit is about one expression
	maxDepth    = 500
	maxCodeSize = 1 << 20
)

var fileText git.Extractor[string] = func(_ string, content []byte) string {
	return strings.TrimPrefix(string(content), "\ufeff")
}

// resolver grows a Set. Its first error sticks.
//
// It reads only files that it has watched, and watches a path whether or not it exists. So the Set changes only
// with a commit that the Set itself contains.
type resolver struct {
	tree        *git.Tree
	set         *Set
	env         map[string]string
	scripts     map[script]bool      // already read
	origins     map[string]git.Entry // of the texts that were read, so that decoding one is remembered too
	needs       []unitNeed           // of the unit that is being read
	wantedEnv   []string             // what get_env reads with no default
	unfound     bool                 // a file of Terragrunt's is named by a path that only a run can tell
	work, depth int
	err         error
}

func newResolver(tree *git.Tree, spec Spec) *resolver {
	set := &Set{
		roots: map[string]tools{}, steps: map[string]tools{}, globs: map[pattern]tools{},
		reasons: map[pattern][]reason{}, hidden: map[Reference]bool{},
	}
	return &resolver{tree: tree, set: set, env: spec.Env, scripts: map[script]bool{}, origins: map[string]git.Entry{}}
}

// Resolve returns the paths that spec watches in tree.
func Resolve(tree *git.Tree, spec Spec) (*Set, error) {
	r := newResolver(tree, spec)
	if err := r.addPatterns(spec.Watch); err != nil {
		return nil, err
	}
	if spec.TerraformDir != "" {
		r.addTerraform(spec)
		r.finish(terraformTool)
	}
	if spec.AnsibleDir != "" {
		r.addAnsible(spec)
		r.finish(ansibleTool)
	}
	for _, command := range spec.Commands {
		r.addCommand(command)
		r.finish(bothTools)
	}
	r.addAttributeFiles()
	if r.err != nil {
		return nil, r.err
	}
	r.set.prune()
	return r.set, nil
}

// addAttributeFiles watches the files that give watched ones CRLF endings.
// The first that does so is noticed only with the next watched change, which is also when it takes effect.
func (r *resolver) addAttributeFiles() {
	for _, name := range r.set.folders() {
		files, err := r.tree.AttributeFiles(path.Dir(name))
		r.err = cmp.Or(r.err, err)
		for _, e := range files {
			r.add(e.Path, reason{tools: bothTools, what: "line endings"})
		}
	}
}

// prune drops the paths that a wider folder covers. Code names many, and each would slow the search of history.
func (s *Set) prune() {
	covered := func(name string, marks tools) bool { return marks&^s.above(pattern{base: name}) == 0 }
	maps.DeleteFunc(s.steps, covered)
	maps.DeleteFunc(s.roots, covered)
}

// finish makes up for a tool's code that passed the bounds, and starts the count afresh.
func (r *resolver) finish(tool tools) {
	if r.work > maxWork {
		r.add(".", reason{tools: tool, what: "code that is too large or too deep to follow"}.around())
	}
	r.work = 0
}

// spend counts work, and reports whether it may be done.
func (r *resolver) spend(work int) bool {
	r.work += work
	return r.work <= maxWork
}

// descend is spend for a step of recursion. If it reports true, ascend must follow.
func (r *resolver) descend() bool {
	if r.depth >= maxDepth {
		r.spend(maxWork)
	}
	if !r.spend(1) {
		return false
	}
	r.depth++
	return true
}

func (r *resolver) ascend() { r.depth-- }

func (r *resolver) addPatterns(watch []string) error {
	byWatch := reason{tools: bothTools, what: "watch"}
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
		r.addPattern(p, byWatch)
	}
	return nil
}

// addPattern watches what p matches, and returns p with the links in its base followed.
func (r *resolver) addPattern(p pattern, c reason) (_ pattern, ok bool) {
	if p.glob == "" {
		p.base, ok = r.add(p.base, c)
		return p, ok
	}
	p.base, ok = r.locate(p.base, c.marks())
	if ok && r.set.globs[p]&c.marks() != c.marks() {
		r.set.globs[p] |= c.marks()
		r.added(p, c)
	}
	return p, ok
}

// add watches a file or folder, the links on the way to it, and the targets of the links in it.
// It returns where that really is, unless it is outside the repository.
func (r *resolver) add(name string, c reason) (string, bool) {
	actual, ok := r.locate(name, c.marks())
	if !ok {
		r.noteIfHidden(path.Clean(name), c)
		return "", false
	}
	r.noteIfHidden(actual, c)
	if r.set.roots[actual]&c.marks() != c.marks() {
		r.set.roots[actual] |= c.marks()
		r.added(pattern{base: actual}, c)
	}
	return actual, true
}

// added notes why p is watched, and watches the targets of the links in it.
func (r *resolver) added(p pattern, c reason) {
	r.set.reasons[p] = append(r.set.reasons[p], c)
	for _, e := range r.tree.Under(p.base) {
		if e.Kind == git.Symlink && p.matches(e.Path) {
			r.add(e.Path, reason{tools: c.tools, what: "the link " + e.Path, guess: c.guess})
		}
	}
}

// locate walks a path as the kernel would in a workspace, and watches each step for the affected tools, if any.
// It fails for a path that leaves the repository, loops, or needs an excluded link. The path need not exist.
func (r *resolver) locate(name string, affected tools) (string, bool) {
	if name == "" || path.IsAbs(name) {
		return "", false
	}
	at := "."
	ahead := strings.Split(name, "/")
	links := 0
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
		target := extract(r, &fileText, e)
		if target == "" || path.IsAbs(target) || links > maxLinks || r.set.excludes(next) {
			return "", false
		}
		ahead = append(strings.Split(target, "/"), ahead...)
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

// filesUnder returns the names of the files at or below name, as a workspace would show them through its links.
func (r *resolver) filesUnder(name string) []string {
	actual, ok := r.locate(name, 0)
	if !ok || !r.descend() {
		return nil
	}
	defer r.ascend()
	var names []string
	entries := r.tree.Under(actual)
	r.spend(len(entries))
	for _, e := range entries {
		shown := path.Join(name, e.Path)
		if actual != "." {
			shown = path.Join(name, e.Path[len(actual):])
		}
		switch {
		case e.Kind == git.Submodule || r.set.excludes(e.Path):
		case e.Kind != git.Symlink:
			names = append(names, shown)
		case !r.leadsBack(shown):
			names = append(names, r.filesUnder(shown)...)
		}
	}
	return names
}

// leadsBack reports whether a link points at or above a folder on the way to it.
func (r *resolver) leadsBack(link string) bool {
	target, _ := r.locate(link, 0)
	for folder := range lineage(path.Dir(link)) {
		if actual, _ := r.locate(folder, 0); encloses(target, actual) {
			return true
		}
	}
	return false
}

func encloses(folder, name string) bool { return pattern{base: folder}.matches(name) }

// text returns the content of a watched file, unless it is absent, too large or binary.
func (r *resolver) text(name string) (string, bool) {
	e, ok := r.file(name)
	if !ok || e.Size > maxCodeSize || !r.set.Contains(e.Path) {
		return "", false
	}
	content := extract(r, &fileText, e)
	r.spend(len(content) / bytesPerWork)
	r.origins[content] = e
	return content, !strings.Contains(content, "\x00")
}

func extract[T any](r *resolver, extractor *git.Extractor[T], e git.Entry) (found T) {
	if r.err == nil {
		found, r.err = git.Extract(r.tree, extractor, e)
	}
	return found
}

// parsed is extract for code, which gives nothing for a file that is too large.
func parsed[T any](r *resolver, parser *git.Extractor[T], e git.Entry) (code T) {
	if e.Size > maxCodeSize {
		return code
	}
	return extract(r, parser, e)
}
