package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes dir, also when tools left read-only folders in it. It follows no link, and dir need not exist.
func Remove(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// Whatever cannot be made writable is reported by the second attempt.
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// afresh replaces dir by what fill writes. After a failure there is no dir: a plan of half a workspace
// would destroy the other half.
func afresh(dir string, fill func(*os.Root) error) error {
	if err := Remove(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil { // a plan holds secrets
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := fill(root); err != nil {
		return errors.Join(err, Remove(dir))
	}
	return nil
}

// create writes a new file with exactly this mode, whatever the umask.
func create(root *os.Root, name string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Chmod(mode), file.Close())
}
