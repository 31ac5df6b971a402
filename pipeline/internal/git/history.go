package git

import (
	"context"
	"slices"
)

// Has reports whether the mirror holds the commit.
func (m *Mirror) Has(ctx context.Context, sha string) (bool, error) {
	if !commitID.MatchString(sha) {
		return false, nil
	}
	_, yes, err := m.ask(ctx, "rev-parse", "--verify", "--quiet", sha+"^{commit}")
	return yes, err
}

func (m *Mirror) hasBoth(ctx context.Context, a, b string) (bool, error) {
	if has, err := m.Has(ctx, a); !has {
		return false, err
	}
	return m.Has(ctx, b)
}

// IsAncestor reports whether a is b or comes before it. A commit that the mirror lacks is no ancestor.
func (m *Mirror) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	if has, err := m.hasBoth(ctx, a, b); !has {
		return false, err
	}
	_, yes, err := m.ask(ctx, "merge-base", "--is-ancestor", a, b)
	return yes, err
}

// MergeBase returns the newest common ancestor, or "" if there is none or the mirror lacks either commit.
func (m *Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	if has, err := m.hasBoth(ctx, a, b); !has {
		return "", err
	}
	base, _, err := m.ask(ctx, "merge-base", a, b)
	return base, err
}

// Line returns the first-parent commits of head that after cannot reach, oldest first.
// With after empty it starts at the root.
func (m *Mirror) Line(ctx context.Context, after, head string) ([]Commit, error) {
	var line []Commit
	err := m.walk(ctx, after, head, func(c Commit) bool {
		line = append(line, c)
		return true
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(line)
	return line, nil
}

// Brought returns the commits that a merge commit brings to the branch through its other parents.
func (m *Mirror) Brought(ctx context.Context, merge string) (brought []Commit, err error) {
	if err := checkIDs(merge); err != nil {
		return nil, err
	}
	err = m.log(ctx, []string{merge + "^@", "^" + merge + "^1"}, func(c Commit) bool {
		brought = append(brought, c)
		return true
	})
	return brought, err
}

// Last returns the newest first-parent commit of head that changed a path for which touches is true.
func (m *Mirror) Last(ctx context.Context, head string, touches func(path string) bool) (last Commit, found bool, err error) {
	err = m.walk(ctx, "", head, func(c Commit) bool {
		if found = slices.ContainsFunc(c.Paths, touches); found {
			last = c
		}
		return !found
	})
	if err != nil {
		return Commit{}, false, err
	}
	return last, found, nil
}

// Diff returns the paths that differ between two commits. A rename gives both of its names.
func (m *Mirror) Diff(ctx context.Context, a, b string) ([]string, error) {
	if err := checkIDs(a, b); err != nil {
		return nil, err
	}
	out, err := m.output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", a, b, "--")
	if err != nil {
		return nil, err
	}
	return records(out), nil
}
