package commitrange

import (
	"context"
	"path"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// emptyBlob is Git's id for a file with no content, which says nothing of where the file came from.
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

// moves is where the files that matter were before. A copy is not followed: a pull request shows it in full,
// so it is the work of whoever made it, whereas a move shows no content at all.
type moves struct {
	history History
	deleted map[string][]git.Blob // by content: what any commit of the line removed
	files   map[string]bool
	folders map[string]bool // in which a deletion matters, since it decided what was left to move
}

func newMoves(history History) *moves {
	return &moves{history: history, deleted: map[string][]git.Blob{}, files: map[string]bool{}, folders: map[string]bool{}}
}

// index notes deletions, since a file can be added in one commit and removed from its old place in another.
func (m *moves) index(line []git.Commit) {
	for _, c := range line {
		for _, blob := range c.Deleted {
			m.deleted[blob.ID] = append(m.deleted[blob.ID], blob)
		}
	}
}

// touched returns the commit's paths that matter, under their own name or a later one.
func (m *moves) touched(c git.Commit, matters func(string) bool) []string {
	var paths []string
	for _, name := range c.Paths {
		if matters(name) || m.files[name] {
			paths = append(paths, name)
		}
	}
	for _, blob := range c.Deleted {
		if m.folders[path.Dir(blob.Path)] {
			paths = append(paths, blob.Path)
		}
	}
	return paths
}

// follow learns where the files that the commit adds came from.
func (m *moves) follow(ctx context.Context, c git.Commit, matters func(string) bool) error {
	var maybeEdited []string
	for _, blob := range c.Added {
		if !matters(blob.Path) && !m.files[blob.Path] {
			continue
		}
		sources := pathsOf(c.Deleted, blob.ID)
		if len(sources) == 0 {
			maybeEdited = append(maybeEdited, blob.Path)
			sources = pathsOf(m.deleted[blob.ID], blob.ID)
		}
		// Environments often have the same file each, and the environment's own explains it.
		if i := slices.IndexFunc(sources, func(source string) bool { return source != blob.Path && matters(source) }); i >= 0 {
			sources = sources[i : i+1]
		}
		for _, source := range sources {
			m.add(source, blob.Path)
		}
	}
	if len(maybeEdited) == 0 || len(c.Deleted) == 0 {
		return nil
	}
	renames, err := m.history.Renames(ctx, c)
	for _, name := range maybeEdited {
		if source, moved := renames[name]; moved {
			m.add(source, name)
		}
	}
	return err
}

func pathsOf(blobs []git.Blob, id string) (paths []string) {
	for _, blob := range blobs {
		if blob.ID == id && id != emptyBlob {
			paths = append(paths, blob.Path)
		}
	}
	return paths
}

func (m *moves) add(from, to string) {
	m.files[from] = true
	if folder := path.Dir(from); folder != "." && folder != path.Dir(to) {
		m.folders[folder] = true
	}
}

// leave reports whether any file came from outside these paths.
func (m *moves) leave(watched Paths) bool {
	for name := range m.files {
		if !watched.Contains(name) {
			return true
		}
	}
	return false
}
