package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// enclosedPath is beside the commit's record, where no file of the repository can be.
func enclosedPath(file string) string { return ".git/plangate-" + filepath.Base(file) }

// Enclose copies a file of plangate's into a workspace that is about to be packed, if there is such a file.
func Enclose(dir, file string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	name := enclosedPath(file)
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
		return err
	}
	return create(root, name, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// TakeOut moves the file back out of a workspace that was just unpacked, if that has it.
func TakeOut(dir, file string) error {
	from := filepath.Join(dir, enclosedPath(file))
	for _, path := range []string{filepath.Dir(from), from} {
		if info, err := os.Lstat(path); err != nil || info.Mode().Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // it was not enclosed
		}
	}
	return os.Rename(from, file)
}
