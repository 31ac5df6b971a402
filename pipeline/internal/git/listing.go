package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// listing is every entry of one commit, sorted by path. It is never changed.
type listing struct {
	sha     string
	entries []Entry
}

// list works from the last listing where there is one, since most of a large repository is the same in the next commit.
func (m *Mirror) list(ctx context.Context, sha string) (entries []Entry, err error) {
	last := m.listed.Load()
	if last != nil && last.sha == sha {
		return last.entries, nil
	}
	if last != nil {
		entries, err = m.listFrom(ctx, last, sha)
	}
	if last == nil || err != nil { // the last one's commit may have been pruned
		if entries, err = m.listAll(ctx, sha); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	m.listed.Store(&listing{sha: sha, entries: entries})
	return entries, nil
}

// listAll reads records of the form "MODE TYPE ID SIZE\tPATH".
func (m *Mirror) listAll(ctx context.Context, sha string) ([]Entry, error) {
	out, err := m.output(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", sha)
	if err != nil {
		return nil, err
	}
	lines := records(out)
	entries := make([]Entry, len(lines))
	for i, record := range lines {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) != 4 || !entries[i].set(path, fields[0], fields[2], fields[3]) {
			return nil, fmt.Errorf("git ls-tree gave %q", record)
		}
	}
	return entries, nil
}

// listFrom reads pairs of records of the form ":OLDMODE MODE OLDID ID STATUS" and "PATH".
func (m *Mirror) listFrom(ctx context.Context, last *listing, sha string) ([]Entry, error) {
	out, err := m.output(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", last.sha, sha, "--")
	if err != nil {
		return nil, err
	}
	type write struct{ path, mode, id string }
	var writes []write
	var ids []string
	changed := map[string]bool{}
	for pair := range slices.Chunk(records(out), 2) {
		fields := strings.Fields(pair[0])
		if len(pair) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("git diff-tree gave %q", pair)
		}
		changed[pair[1]] = true
		if fields[4] != "D" {
			writes = append(writes, write{pair[1], fields[1], fields[3]})
			ids = append(ids, fields[3])
		}
	}
	sizes, err := m.sizes(ctx, ids)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(last.entries), func(e Entry) bool { return changed[e.Path] })
	for i, w := range writes {
		var e Entry
		if !e.set(w.path, w.mode, w.id, sizes[i]) {
			return nil, fmt.Errorf("git gave mode %s and size %q for %q", w.mode, sizes[i], w.path)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// sizes returns git's answer for each object: a number, or that it is missing, as a submodule's commit is.
func (m *Mirror) sizes(ctx context.Context, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	c := m.command(ctx, isolated, "cat-file", "--batch-check=%(objectsize)")
	c.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	out, err := c.text()
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(sizes) != len(ids) {
		return nil, fmt.Errorf("git cat-file gave %d sizes for %d objects", len(sizes), len(ids))
	}
	return sizes, nil
}

var kindOfMode = map[string]Kind{"100644": File, "100755": Executable, "120000": Symlink, "160000": Submodule}

func (e *Entry) set(path, mode, id, size string) (ok bool) {
	e.Path = path
	e.ID = id
	e.Kind, ok = kindOfMode[mode]
	if !ok || e.Kind == Submodule {
		return ok
	}
	var err error
	e.Size, err = strconv.ParseInt(size, 10, 64)
	return err == nil
}
