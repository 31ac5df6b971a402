package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// ErrConflict means that two commits cannot be merged without a person's help.
var ErrConflict = errors.New("the changes conflict")

// mergeEnvironment leaves nothing but the two commits to shape a merge.
var mergeEnvironment = slices.Concat(isolated, []string{
	"GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.attributesFile", "GIT_CONFIG_VALUE_0=" + os.DevNull,
	"GIT_AUTHOR_NAME=plangate", "GIT_AUTHOR_EMAIL=plangate@invalid", "GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=plangate", "GIT_COMMITTER_EMAIL=plangate@invalid", "GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
})

// Merge returns the commit that merging head into base would make, with base as its first parent.
// The same two commits always give the same one. No ref holds it, so housekeeping removes it in time.
func (m *Mirror) Merge(ctx context.Context, base, head string) (commit string, err error) {
	if m.version.before(mergeTreeVersion) {
		return "", fmt.Errorf("previews of pull requests need Git %s or newer, and %s is version %s: upgrade it, or turn pull_requests off",
			mergeTreeVersion, m.program, m.version)
	}
	if commit, err = m.merge(ctx, base, head); err != nil {
		return "", fmt.Errorf("cannot merge %s into %s: %w", head, base, err)
	}
	return commit, nil
}

func (m *Mirror) merge(ctx context.Context, base, head string) (string, error) {
	// merge-tree ends with the same status for an unknown commit as for a conflict.
	if has, err := m.hasBoth(ctx, base, head); err != nil {
		return "", err
	} else if !has {
		return "", errors.New("the mirror lacks one of them")
	}
	out, err := m.command(ctx, mergeEnvironment, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", base, head).text()
	fields := records(out) // the tree, then the paths in conflict
	if saysNo(err) && len(fields) > 0 {
		return "", fmt.Errorf("%w in %q", ErrConflict, fields[1:])
	}
	if err != nil {
		return "", err
	}
	// The message is part of the commit's id, which stored previews hold.
	tree := strings.TrimSuffix(out, "\x00")
	out, err = m.command(ctx, mergeEnvironment, "commit-tree", "-p", base, "-p", head, "-m", "Trial merge", tree).text()
	return strings.TrimSpace(out), err
}
