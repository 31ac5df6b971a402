package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Kind is what a path of a tree is.
type Kind uint8

// The kinds of entry. Folders are not entries: they exist through what they hold.
const (
	File Kind = iota
	Executable
	Symlink
	Submodule
)

// Entry is one path of a commit.
type Entry struct {
	Path string // slash-separated, from the repository's root
	Kind Kind
	ID   string // of its content
	Size int64
}

// Tree is the files of one commit. It is safe for concurrent use, and must be closed.
type Tree struct {
	mirror  *Mirror
	commit  string
	entries []Entry // sorted by path

	grafts    []graft           // each after the one that it is in
	large     map[string]string // by an LFS file's path, the file with its content
	unfetched map[string]error

	mu     sync.Mutex
	blobs  *blobReader // started by the first read
	closed bool

	extractedMu sync.Mutex
	extracted   map[extraction]any
}

// Tree lists a commit. The tree stays readable after ctx has ended, so that jobs can share it.
func (m *Mirror) Tree(ctx context.Context, sha string) (*Tree, error) {
	if err := checkIDs(sha); err != nil {
		return nil, err
	}
	entries, err := m.list(ctx, sha)
	if err != nil {
		return nil, fmt.Errorf("cannot list commit %s: %w", sha, err)
	}
	return &Tree{
		mirror: m, commit: sha, entries: entries,
		large: map[string]string{}, unfetched: map[string]error{}, extracted: map[extraction]any{},
	}, nil
}

func (t *Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
}

// Lookup returns the entry at exactly this path. It follows no link.
func (t *Tree) Lookup(path string) (Entry, bool) {
	if i, found := t.search(path); found {
		return t.entries[i], true
	}
	return Entry{}, false
}

// Under returns the entry at path or, for a folder, all entries below it, sorted; "." is the whole tree.
// The caller must not change the slice.
func (t *Tree) Under(path string) []Entry {
	if path == "." {
		return slices.Clip(t.entries)
	}
	if i, found := t.search(path); found {
		return slices.Clip(t.entries[i : i+1])
	}
	from, _ := t.search(path + "/")
	to, _ := t.search(path + string('/'+1))
	return slices.Clip(t.entries[from:to])
}

// An Extractor makes something of a file. Its address is its identity.
type Extractor[T any] func(path string, content []byte) T

type extraction struct {
	extractor any // an *Extractor[T], whose result is a T
	path      string
}

// Extract returns what extractor makes of an entry, and remembers it: a module that hundreds of environments
// share is read and parsed once. The caller must not change the result.
func Extract[T any](t *Tree, extractor *Extractor[T], e Entry) (T, error) {
	t.extractedMu.Lock()
	defer t.extractedMu.Unlock()
	key := extraction{extractor, e.Path}
	found, ok := t.extracted[key].(T)
	if ok {
		return found, nil
	}
	content, err := t.Read(e)
	if err != nil {
		return found, err
	}
	found = (*extractor)(e.Path, content)
	t.extracted[key] = found
	return found, nil
}

// Commit returns the full id of the tree's commit, and that commit as git stores it.
func (t *Tree) Commit(ctx context.Context) (id, content string, err error) {
	if id, err = t.mirror.fullID(ctx, t.commit); err != nil {
		return "", "", err
	}
	content, err = t.mirror.lookUp(ctx, "cat-file", "commit", id)
	return id, content, err
}
