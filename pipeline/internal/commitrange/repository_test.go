package commitrange

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// repository is one straight branch in memory. A commit's id is its position.
type repository struct {
	commits []git.Commit
	files   []map[string]string
}

func (r *repository) commit(files map[string]string) string {
	c := git.Commit{SHA: strconv.Itoa(len(r.commits)), Parents: 1}
	var before map[string]string
	if len(r.commits) > 0 {
		before = r.files[len(r.files)-1]
		c.FirstParent = r.head()
	}
	c.Paths = differing(before, files)
	for _, path := range c.Paths {
		if content, existed := before[path]; !existed {
			c.Added = append(c.Added, git.Blob{Path: path, ID: files[path]})
		} else if _, remains := files[path]; !remains {
			c.Deleted = append(c.Deleted, git.Blob{Path: path, ID: content})
		}
	}
	r.commits = append(r.commits, c)
	r.files = append(r.files, files)
	return c.SHA
}

func differing(a, b map[string]string) (paths []string) {
	for _, path := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		if a[path] != b[path] {
			paths = append(paths, path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func (r *repository) head() string { return r.commits[len(r.commits)-1].SHA }

// position is -1 for no commit.
func position(sha string) int {
	if i, err := strconv.Atoi(sha); err == nil {
		return i
	}
	return -1
}

func (r *repository) Has(_ context.Context, sha string) (bool, error) { return position(sha) >= 0, nil }

func (r *repository) IsAncestor(_ context.Context, a, b string) (bool, error) {
	return position(a) <= position(b), nil
}

func (r *repository) Commit(_ context.Context, sha string) (git.Commit, error) {
	return r.commits[position(sha)], nil
}

func (r *repository) Line(_ context.Context, after, head string) ([]git.Commit, error) {
	end := position(head) + 1
	return r.commits[min(position(after)+1, end):end], nil
}

// Renames pairs files by their first line.
func (r *repository) Renames(_ context.Context, c git.Commit) (map[string]string, error) {
	renames := map[string]string{}
	for _, added := range c.Added {
		first, _, _ := strings.Cut(added.ID, "\n")
		if i := slices.IndexFunc(c.Deleted, func(b git.Blob) bool { return strings.HasPrefix(b.ID, first) }); i >= 0 {
			renames[added.Path] = c.Deleted[i].Path
		}
	}
	return renames, nil
}

// folders is a set of watched paths.
type folders []string

func (f folders) Contains(path string) bool {
	return slices.ContainsFunc(f, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
