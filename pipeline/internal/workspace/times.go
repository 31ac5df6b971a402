package workspace

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

// DateFiles gives the files that Build wrote the time of their last change, which is the same for each run and on each node.
func DateFiles(ctx context.Context, tree *git.Tree, set *watch.Set, dir string) error {
	times, err := tree.Times(ctx, set.Files(tree))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, changed := range times {
		if err := setTime(root, name, changed); err != nil {
			return err
		}
	}
	return nil
}

// DateByContent gives the files in a folder of downloads a past time that follows from their content, as they have no commit.
func DateByContent(dir, folder string) error {
	const (
		first = 946_684_800 // 2000
		span  = 20 * 365 * 24 * 60 * 60
	)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fs.WalkDir(root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		changed := time.Unix(first+int64(binary.BigEndian.Uint32(sum.Sum(nil))%span), 0)
		return errors.Join(err, file.Close(), root.Chtimes(name, changed, changed))
	})
}

// DateFolders gives each folder the time of the newest thing in it, whatever the tools have done in their own folders.
func DateFolders(dir string) error {
	headers, err := list(dir, neverKept)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	newest := map[string]time.Time{}
	for _, header := range slices.Backward(headers) {
		changed, holdsAny := newest[header.Name]
		if header.Typeflag != tar.TypeDir || !holdsAny {
			changed = header.ModTime
		}
		if folder := path.Dir(header.Name); changed.After(newest[folder]) {
			newest[folder] = changed
		}
	}
	for folder, changed := range newest {
		if err := setTime(root, folder, changed); err != nil {
			return err
		}
	}
	return nil
}

// setTime dates a link itself, where Root.Chtimes would follow it.
func setTime(root *os.Root, name string, changed time.Time) error {
	folder, err := root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }() // it was only read
	at, err := unix.TimeToTimespec(changed)
	if err == nil {
		err = unix.UtimesNanoAt(int(folder.Fd()), path.Base(name), []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return &os.PathError{Op: "set the time of", Path: filepath.Join(root.Name(), name), Err: err}
	}
	return nil
}
