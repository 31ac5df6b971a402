package watch

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
)

const maxReferences = 20

// Reference is a watched File that names a Path which the user has excluded. Both are relative to the repository's root.
type Reference struct{ File, Path string }

func (r *resolver) noteIfHidden(name string, c claim) {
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
