package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// secretFiles belong to the process and not to a configuration: a job that began before a reload has to hide the new
// files too, and a file that is no longer named still holds its secret.
var secretFiles = struct {
	sync.Mutex
	byDataDir map[string][]string
}{byDataDir: map[string][]string{}}

// Hide adds absolute files to those that are hidden along with a data_dir.
func Hide(dataDir string, files ...string) {
	secretFiles.Lock()
	defer secretFiles.Unlock()
	all := slices.Concat(secretFiles.byDataDir[dataDir], files)
	slices.Sort(all)
	secretFiles.byDataDir[dataDir] = slices.Compact(all)
}

// Hidden returns data_dir, what has been moved out of it behind a link, and the files that Hide was given.
func Hidden(dataDir string) []string {
	secretFiles.Lock()
	hidden := append([]string{dataDir}, secretFiles.byDataDir[dataDir]...)
	secretFiles.Unlock()
	for _, pattern := range []string{"*", "*/*"} { // further down, the links are the tools' own
		names, _ := fs.Glob(os.DirFS(dataDir), pattern) // the patterns are well formed
		for _, name := range names {
			path := filepath.Join(dataDir, name)
			if _, err := os.Readlink(path); err != nil {
				continue
			}
			hidden = append(hidden, path)
			if filepath.Ext(name) == ".db" { // SQLite keeps these beside the file itself
				hidden = append(hidden, resolved(path)+"-wal", resolved(path)+"-shm")
			}
		}
	}
	return hidden
}
