package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"
)

// Use is what a job is for. Each has its own downloads, as each may be at another commit.
type Use string

// An apply has the use of its preview.
const (
	ForRuns  Use = "runs"
	ForDrift Use = "drift"
	ForPulls Use = "pulls"
)

// Cache is one job's view of the caches. A lease sees to it that no other job has the same Env and Use.
type Cache struct {
	DataDir string
	Env     string
	Use     Use
	// Influences changes with all that could bend a download: the settings, and the repository's code that runs in a preview.
	// So what such code has left in a cache does not outlive it. It is first asked before any of that runs.
	Influences func() string
	Log        *slog.Logger
}

const (
	providersFolder = "providers"
	downloadsFolder = "downloads"
)

// own is a file that only this environment and use have.
func (c *Cache) own(name string) string {
	return filepath.Join(c.DataDir, downloadsFolder, c.Env, string(c.Use), name)
}

// worked reports whether there was no error. It logs any but that something is not there.
func (c *Cache) worked(what string, err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Log.Warn("cannot "+what, "env", c.Env, "error", err)
	}
	return err == nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// touch notes that a file has been of use.
func touch(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// entriesOf returns the paths of what is in a folder, which need not exist.
func entriesOf(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
