package git

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// listing is every entry of one commit, sorted by path. It is never changed.
type listing struct {
	sha     string
	entries []Entry
}

// maxChanged bounds the paths on a command line. Past it, listing everything is about as quick.
const maxChanged = 200

// exactPaths makes git take each path byte for byte, also on macOS.
var exactPaths = slices.Concat(isolated, []string{
	"GIT_LITERAL_PATHSPECS=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.precomposeUnicode", "GIT_CONFIG_VALUE_0=false",
})

// list works from the last listing where there is one, since most of a large repository is the same in the next commit.
func (m *Mirror) list(ctx context.Context, sha string) ([]Entry, error) {
	var entries []Entry
	var only []string
	if last := m.listed.Load(); last != nil {
		if last.sha == sha {
			return last.entries, nil
		}
		changed, err := m.Diff(ctx, last.sha, sha) // the last one's commit may have been pruned
		// ls-tree would take a path such as a/../b for another.
		odd := slices.ContainsFunc(changed, func(path string) bool { return path == "." || !fs.ValidPath(path) })
		if err == nil && len(changed) > 0 && len(changed) <= maxChanged && !odd {
			only = changed
			entries = slices.DeleteFunc(slices.Clone(last.entries), func(e Entry) bool { return slices.Contains(changed, e.Path) })
		}
	}
	args := append([]string{"ls-tree", "-r", "-z", "--long", "--full-tree", sha, "--"}, only...)
	out, err := m.lookUp(ctx, args...)
	if err != nil {
		return nil, err
	}
	for _, record := range records(out) {
		e, ok := parseEntry(record)
		if !ok {
			return nil, fmt.Errorf("git ls-tree gave %q", record)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	m.listed.Store(&listing{sha: sha, entries: entries})
	return entries, nil
}

var kindOfMode = map[string]Kind{"100644": File, "100755": Executable, "120000": Symlink, "160000": Submodule}

// parseEntry reads "MODE TYPE ID SIZE\tPATH". A submodule has no size.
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
