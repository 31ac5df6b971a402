package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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

var kindOfMode = map[string]Kind{"100644": File, "100755": Executable, "120000": Symlink, "160000": Submodule}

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
	entries []Entry // sorted by path

	mu     sync.Mutex
	blobs  *blobReader // started by the first read
	closed bool

	extractedMu sync.Mutex
	extracted   map[extraction][]string
}

// Tree lists a commit. The tree stays readable after ctx has ended, so that jobs can share it.
func (m *Mirror) Tree(ctx context.Context, sha string) (*Tree, error) {
	if err := checkIDs(sha); err != nil {
		return nil, err
	}
	out, err := m.output(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", sha)
	if err != nil {
		return nil, fmt.Errorf("cannot list commit %s: %w", sha, err)
	}
	t := &Tree{mirror: m, extracted: map[extraction][]string{}}
	for _, record := range records(out) {
		entry, ok := parseEntry(record)
		if !ok {
			return nil, fmt.Errorf("cannot list commit %s: git ls-tree gave %q", sha, record)
		}
		t.entries = append(t.entries, entry)
	}
	slices.SortFunc(t.entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return t, nil
}

// parseEntry reads "MODE TYPE ID SIZE\tPATH".
func parseEntry(record string) (Entry, bool) {
	about, path, _ := strings.Cut(record, "\t")
	fields := strings.Fields(about)
	if len(fields) != 4 {
		return Entry{}, false
	}
	kind, known := kindOfMode[fields[0]]
	size, err := strconv.ParseInt(fields[3], 10, 64)
	return Entry{Path: path, Kind: kind, ID: fields[2], Size: size}, known && (err == nil || kind == Submodule)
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

// An Extractor picks strings out of a file. Its address is its identity.
type Extractor func(path string, content []byte) []string

type extraction struct {
	extractor *Extractor
	path      string
}

// Extract returns what extractor finds in an entry, and remembers it: a module that hundreds of environments
// share is read and parsed once. The caller must not change the slice.
func (t *Tree) Extract(extractor *Extractor, e Entry) ([]string, error) {
	t.extractedMu.Lock()
	defer t.extractedMu.Unlock()
	key := extraction{extractor, e.Path}
	if found, ok := t.extracted[key]; ok {
		return found, nil
	}
	content, err := t.Read(e)
	if err != nil {
		return nil, err
	}
	t.extracted[key] = (*extractor)(e.Path, content)
	return t.extracted[key], nil
}
