package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// graft is a submodule whose files have taken the place of its entry.
type graft struct {
	path    string
	address string
	tree    *Tree
}

// holder returns the innermost submodule that name is in. The tree itself has no path and no address.
func (t *Tree) holder(name string) graft {
	for _, g := range slices.Backward(t.grafts) {
		if strings.HasPrefix(name, g.path+"/") {
			return g
		}
	}
	return graft{tree: t}
}

// ownPath returns the path that the commit itself has for a file: that of its outermost submodule, if it is in one.
func (t *Tree) ownPath(name string) string {
	for _, g := range t.grafts {
		if strings.HasPrefix(name, g.path+"/") {
			return g.path
		}
	}
	return name
}

// Address returns that of the submodule which holds an entry, or "" for an entry of the commit itself.
func (t *Tree) Address(e Entry) string { return t.holder(e.Path).address }

// SubmoduleURL returns a submodule's address as .gitmodules has it.
func (t *Tree) SubmoduleURL(ctx context.Context, e Entry) (string, error) {
	in := t.holder(e.Path)
	file := path.Join(in.path, ".gitmodules")
	missing := fmt.Errorf("%s gives no url for it", file)
	modules, found := t.Lookup(file)
	if !found {
		return "", missing
	}
	out, err := in.tree.mirror.output(ctx, "config", "--blob", modules.ID, "--no-includes", "--list", "-z")
	if err != nil {
		return "", err
	}
	settings := map[string]string{}
	var urlKey string
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		settings[key] = value
		if section, isPath := strings.CutSuffix(key, ".path"); isPath && path.Join(in.path, value) == e.Path {
			urlKey = section + ".url"
		}
	}
	if settings[urlKey] == "" {
		return "", missing
	}
	return settings[urlKey], nil
}

// FetchCommit is Fetch for one commit, which the mirror then keeps.
func (m *Mirror) FetchCommit(ctx context.Context, url, token, sha string) error {
	if err := checkIDs(sha); err != nil {
		return err
	}
	if _, err := m.fetch(ctx, newRemote(url, token), sha, branchRefs+sha); err != nil {
		return fmt.Errorf("cannot fetch commit %s of %s: %w", sha, redact(url), err)
	}
	return nil
}

// HasFetched reports whether FetchCommit has got all of a commit.
func (m *Mirror) HasFetched(ctx context.Context, sha string) (bool, error) {
	_, yes, err := m.ask(ctx, "rev-parse", "--verify", "--quiet", branchRefs+sha+"^{commit}")
	return yes, err
}

// Graft puts a submodule's files in the place of its entry, and takes over closing them. Nobody may be using the tree.
func (t *Tree) Graft(e Entry, address string, files *Tree) {
	entries := slices.DeleteFunc(slices.Clone(t.entries), func(other Entry) bool { return other.Path == e.Path })
	for _, file := range files.entries {
		file.Path = e.Path + "/" + file.Path
		entries = append(entries, file)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	t.entries = entries
	t.grafts = append(t.grafts, graft{path: e.Path, address: address, tree: files})
}

// MarkUnfetched records why a submodule or an LFS file could not be had. Nobody may be using the tree.
func (t *Tree) MarkUnfetched(e Entry, why error) { t.unfetched[e.Path] = why }

// Unfetched returns what MarkUnfetched was told, or nil.
func (t *Tree) Unfetched(e Entry) error { return t.unfetched[e.Path] }
