package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// ErrDamaged is wrapped by every use of a Mirror once its files have been found damaged, in any process.
// So no reader takes a commit for missing while the folder is filled again. Reopen gives one that works.
var ErrDamaged = errors.New("the Git mirror was damaged, and is being cloned again")

// generationFile holds a text that is new with each clone, or condemned.
const (
	generationFile = "generation"
	condemned      = "condemned"
)

var (
	complaint = regexp.MustCompile(`(?m)^(error|fatal): `)
	// harmless are the failures that are common, and no reason to read a whole mirror.
	harmless = regexp.MustCompile(`unable to access '\w+://|Could not read from remote|Authentication failed|` +
		`could not read Username|repository '.*' not found|couldn't find remote ref|RPC failed|No space left|\Afatal: Not a valid (commit|object) name`)
)

// Reopen returns m or, if that is damaged, an empty mirror in its place.
func (m *Mirror) Reopen(ctx context.Context) (*Mirror, error) {
	if !m.Damaged() {
		return m, nil
	}
	next := &Mirror{program: m.program, version: m.version, dir: m.dir, reopened: true}
	return next, next.open(ctx)
}

// Damaged reports whether the mirror has been found damaged, or removed.
func (m *Mirror) Damaged() bool {
	if m.generation == "" { // it is being opened
		return false
	}
	text, err := os.ReadFile(filepath.Join(m.dir, generationFile))
	return errors.Is(err, fs.ErrNotExist) || err == nil && string(text) != m.generation
}

// Examine reads every ref and object, and reports whether the mirror is damaged. It never asks the remote.
// git fsck would not do: it also rejects odd commits that a new clone has too.
func (m *Mirror) Examine(ctx context.Context) (damaged bool) {
	m.examining.Lock()
	defer m.examining.Unlock()
	if m.Damaged() {
		return true
	}
	for _, args := range [][]string{
		{"rev-list", "--objects", "--all", "--reflog", "--quiet"},
		{"cat-file", "--batch-all-objects", "--unordered", "--batch"},
	} {
		c := m.command(ctx, isolated, args...)
		exit, failed := errors.AsType[*exec.ExitError](c.Run())
		if ctx.Err() == nil && (failed && exit.Exited() || complaint.Match(c.stderr.Bytes())) {
			if !m.Damaged() { // or it was another process that emptied it
				_ = os.WriteFile(filepath.Join(m.dir, generationFile), []byte(condemned), 0o600) // failing that, it is found again
			}
			return true
		}
	}
	return false
}

// suspect reports whether git's words may be those of damage.
func (c *command) suspect() bool {
	words := c.stderr.Bytes()
	return c.ctx.Err() == nil && complaint.Match(words) && !harmless.Match(words)
}

// claimGeneration empties a mirror that was condemned. The caller holds the lock.
func (m *Mirror) claimGeneration() (generation string, err error) {
	path := filepath.Join(m.dir, generationFile)
	text, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case bytes.Equal(text, []byte(condemned)):
		if err := m.empty(); err != nil {
			return "", err
		}
	case len(text) > 0:
		return string(text), nil
	}
	generation = rand.Text()
	return generation, os.WriteFile(path, []byte(generation), 0o600)
}

func (m *Mirror) empty() error {
	entries, err := os.ReadDir(m.dir)
	for _, entry := range entries {
		if name := entry.Name(); name != lockFile && name != generationFile {
			err = errors.Join(err, os.RemoveAll(filepath.Join(m.dir, name)))
		}
	}
	return err
}
