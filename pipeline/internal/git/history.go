package git

import (
	"context"
	"fmt"
	"slices"
)

// Has reports whether the mirror holds the commit.
func (m *Mirror) Has(ctx context.Context, sha string) (bool, error) {
	if !commitID.MatchString(sha) {
		return false, nil
	}
	id, err := m.fullID(ctx, sha)
	return id != "", err
}

// fullID is empty if the mirror lacks the commit.
func (m *Mirror) fullID(ctx context.Context, sha string) (string, error) {
	id, _, err := m.ask(ctx, "rev-parse", "--verify", "--quiet", sha+"^{commit}")
	return id, err
}

func (m *Mirror) hasBoth(ctx context.Context, a, b string) (bool, error) {
	if has, err := m.Has(ctx, a); !has {
		return false, err
	}
	return m.Has(ctx, b)
}

// askOfBoth runs merge-base, whose answer is no if the mirror lacks either commit.
func (m *Mirror) askOfBoth(ctx context.Context, a, b, mode string) (answer string, yes bool, err error) {
	if !commitID.MatchString(a) || !commitID.MatchString(b) {
		return "", false, nil
	}
	answer, yes, err = m.ask(ctx, "merge-base", mode, a, b)
	if err == nil {
		return answer, yes, nil
	}
	if has, err := m.hasBoth(ctx, a, b); !has {
		return "", false, err
	}
	return "", false, err
}

// IsAncestor reports whether a is b or comes before it. A commit that the mirror lacks is no ancestor.
func (m *Mirror) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	_, yes, err := m.askOfBoth(ctx, a, b, "--is-ancestor")
	return yes, err
}

// MergeBase returns the newest common ancestor, or "" if there is none or the mirror lacks either commit.
func (m *Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, _, err := m.askOfBoth(ctx, a, b, "--")
	return base, err
}

// Line returns the first-parent commits of head that after cannot reach, oldest first. With after empty it starts
// at the root. Every path that differs from after's is among their Paths, provided that after is an ancestor.
func (m *Mirror) Line(ctx context.Context, after, head string) ([]Commit, error) {
	line, err := m.firstParents(ctx, after, head)
	if err != nil {
		return nil, err
	}
	slices.Reverse(line)
	return line, m.markDisplacing(ctx, after, line)
}

// markDisplacing finds the merge, if any, that took after off the first-parent line, as a push after `git pull` does.
// It may have undone what after had, which its own diff would not show.
func (m *Mirror) markDisplacing(ctx context.Context, after string, line []Commit) error {
	if after == "" || len(line) == 0 || line[0].FirstParent == after {
		return nil
	}
	for i, c := range line {
		if c.Parents < 2 {
			continue
		}
		holds, err := m.IsAncestor(ctx, after, c.SHA)
		if err != nil {
			return err
		}
		if holds {
			differing, err := m.Diff(ctx, after, c.SHA)
			line[i].Displaces = true
			line[i].Paths = slices.Compact(slices.Sorted(slices.Values(append(differing, c.Paths...))))
			return err
		}
	}
	return nil
}

// Renames returns, by their new paths, the old paths of the files that a commit moved, edited or not.
func (m *Mirror) Renames(ctx context.Context, c Commit) (map[string]string, error) {
	if err := checkIDs(c.FirstParent, c.SHA); err != nil {
		return nil, err
	}
	out, err := m.lookUp(ctx, "diff-tree", "-r", "-z", "--name-status", "--find-renames", "-l0", "--diff-filter=R", c.FirstParent, c.SHA, "--")
	if err != nil {
		return nil, err
	}
	renames := map[string]string{}
	for record := range slices.Chunk(records(out), 3) { // the score, the old path and the new
		if len(record) != 3 {
			return nil, fmt.Errorf("git diff-tree gave %q", record)
		}
		renames[record[2]] = record[1]
	}
	return renames, nil
}

// Brought returns the commits that a merge commit brings to the branch through its other parents.
func (m *Mirror) Brought(ctx context.Context, merge string) ([]Commit, error) {
	if err := checkIDs(merge); err != nil {
		return nil, err
	}
	return m.log(ctx, merge+"^@", "^"+merge+"^1")
}

// Commit returns one commit.
func (m *Mirror) Commit(ctx context.Context, sha string) (commit Commit, err error) {
	err = m.walk(ctx, sha, func(c Commit) bool {
		commit = c
		return false
	})
	return commit, err
}

// Touched returns, sorted, each path that a first-parent commit after base and up to head changed,
// even if another changed it back. The answer is unknown if base is not on that line, as after a force push,
// or cannot be read.
func (m *Mirror) Touched(ctx context.Context, base, head string) (paths []string, known bool) {
	if base == "" || base == head {
		return nil, base == head
	}
	line, err := m.firstParents(ctx, base, head)
	for _, c := range line {
		paths = append(paths, c.Paths...)
		known = c.FirstParent == base
	}
	slices.Sort(paths)
	return slices.Compact(paths), known && err == nil
}

// Newest returns, for each test, the newest first-parent commit of head whose paths pass it, or "".
func (m *Mirror) Newest(ctx context.Context, head string, tests []func(paths []string) bool) ([]string, error) {
	newest := make([]string, len(tests))
	err := m.walk(ctx, head, func(c Commit) bool {
		for i, test := range tests {
			if newest[i] == "" && test(c.Paths) {
				newest[i] = c.SHA
			}
		}
		return slices.Contains(newest, "")
	})
	return newest, err
}

// Diff returns the paths that differ between two commits. A rename gives both of its names.
func (m *Mirror) Diff(ctx context.Context, a, b string) ([]string, error) {
	if err := checkIDs(a, b); err != nil {
		return nil, err
	}
	out, err := m.lookUp(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", a, b, "--")
	return records(out), err
}
