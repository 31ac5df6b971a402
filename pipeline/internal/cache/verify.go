package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sys/unix"
)

var errDamaged = errors.New("its files do not match their hash")

// Hash returns the h1: hash of an unpacked provider, as the engines work it out.
func Hash(files fs.FS) (string, error) {
	var names []string
	err := fs.WalkDir(files, ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil || file.IsDir():
			return err
		case !file.Type().IsRegular():
			return fmt.Errorf("%s is not a plain file", name)
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return "", err
	}
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return files.Open(name) })
}

// verify reads the files only if they have been touched since it last did, as a large provider takes a second.
func (e entry) verify(hash string) error {
	stampFile := filepath.Join(string(e), "stamp")
	verified, _ := os.ReadFile(stampFile) // without one, they are read
	if now, err := e.stamp(); err == nil && now == string(verified) {
		return nil
	}
	if err := e.settle(); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	stamp, err := e.stamp()
	if err != nil {
		return err
	}
	if found, err := Hash(os.DirFS(e.files())); found != hash {
		return errors.Join(errDamaged, err)
	}
	return os.WriteFile(stampFile, []byte(stamp), 0o600)
}

// stamp changes with any write to the files: no program can set the time at which an inode last changed.
func (e entry) stamp() (string, error) {
	var marks []string
	err := filepath.WalkDir(e.files(), func(path string, _ fs.DirEntry, err error) error {
		var status unix.Stat_t
		if err == nil {
			err = unix.Lstat(path, &status)
		}
		marks = append(marks, fmt.Sprint(status.Ino, status.Size, status.Ctim.Nano()))
		return err
	})
	return digest(marks...), err
}

// settle makes the files read-only for everybody, and has them reach the disk before a stamp can speak for them.
func (e entry) settle() error {
	return filepath.WalkDir(e.files(), func(path string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.IsDir():
			return os.Chmod(path, 0o755)
		case !file.Type().IsRegular(): // Hash refuses it
			return nil
		}
		if err := os.Chmod(path, 0o555); err != nil {
			return err
		}
		content, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(content.Sync(), content.Close())
	})
}
