package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/workspace"
)

// Download is a folder of a workspace that a tool fills.
type Download struct {
	Name      string   // an environment keeps the latest of each name
	Inputs    []string // all in the repository that decides what the tool puts there
	Workspace string
	Folder    string
}

func (c *Cache) archive(d Download) string {
	return c.own(d.Name + "-" + digest(c.Influences(), digest(d.Inputs...)) + ".tar.gz")
}

// Restore makes the folder as it was saved with the same inputs, and reports whether it could.
func (c *Cache) Restore(d Download) bool {
	file, err := os.Open(c.archive(d))
	if err == nil {
		err = errors.Join(workspace.Unpack(file, d.Folder), file.Close(), touch(file.Name()))
	}
	return c.worked("restore the cached "+d.Name, err)
}

// Save keeps the folder. Call it before any of the repository's code has run there.
func (c *Cache) Save(d Download) { c.worked("cache the "+d.Name, c.save(d)) }

func (c *Cache) save(d Download) error {
	top, topErr := filepath.EvalSymlinks(d.Workspace)
	folder, err := filepath.EvalSymlinks(d.Folder)
	if err := errors.Join(topErr, err); err != nil {
		return err
	}
	if !strings.HasPrefix(folder, top+string(filepath.Separator)) {
		return fmt.Errorf("%s leads out of the workspace", d.Folder)
	}
	path := c.archive(d)
	for _, earlier := range entriesOf(filepath.Dir(path)) {
		if strings.HasPrefix(filepath.Base(earlier), d.Name+"-") {
			err = errors.Join(err, os.Remove(earlier))
		}
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	// An archive that is cut short fails its checksum, and is then saved again.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(workspace.Pack(file, folder), file.Close())
}
