package workspace

import (
	"archive/tar"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// originsFile travels with the workspace from the preview to the apply, where no commit is at hand.
const originsFile = ".git/plangate-origins"

// origins tells a workspace's files from what a preview left there.
type origins struct {
	Committed, Restored []string
	UnitCache           string // in which what init put there counts as committed
}

// toolsOwn are names of files and folders that the tools make afresh, or that are sealed in another way.
var toolsOwn = []string{".terraform", tfconfig.UnitCache, ".plangate-galaxy", "__pycache__", "errored.tfstate"}

// RestoreWritten adds what Written.Pack wrote to a workspace that was just built. What is there already wins.
// The reader is nil if no apply has written anything.
func RestoreWritten(r io.Reader, dir string) error { return restoreWritten(r, dir, origins{}) }

// RestoreInUnit is RestoreWritten for the cache of the Terragrunt unit at that path, once init has filled it.
// The engine runs there, so that is where a module builds its files.
func RestoreInUnit(r io.Reader, dir, unit string) error {
	from, err := readOrigins(dir)
	if err != nil {
		return err
	}
	from.UnitCache = path.Join(unit, tfconfig.UnitCache)
	return restoreWritten(r, dir, from)
}

func restoreWritten(r io.Reader, dir string, from origins) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	isDue := func(name string) bool {
		if from.UnitCache == "" {
			return !strings.Contains("/"+name+"/", "/"+tfconfig.UnitCache+"/")
		}
		return strings.HasPrefix(name, from.UnitCache+"/")
	}
	committed, err := list(dir, neverKeptBeside(from.UnitCache))
	if err != nil {
		return err
	}
	committed = slices.DeleteFunc(committed, func(header *tar.Header) bool { return !isDue(header.Name) })
	for _, header := range committed {
		from.Committed = append(from.Committed, header.Name)
	}
	if r != nil {
		err = unpack(r, root, func(header *tar.Header) (bool, error) {
			if !isDue(header.Name) {
				return false, nil
			}
			free, err := makeWay(root, header.Name)
			if free {
				from.Restored = append(from.Restored, header.Name)
			}
			return free, err
		})
		if err != nil {
			return fmt.Errorf("cannot restore the files that earlier applies wrote: %w", err)
		}
	}
	if err := errors.Join(root.RemoveAll(originsFile), root.MkdirAll(path.Dir(originsFile), 0o755)); err != nil {
		return err
	}
	return create(root, originsFile, 0o644, func(w io.Writer) error { return gob.NewEncoder(w).Encode(from) })
}

// makeWay makes the folders above name, and reports whether name is free. Behind a file or a link, it is not.
func makeWay(root *os.Root, name string) (free bool, err error) {
	at := ""
	for part := range strings.SplitSeq(name, "/") {
		at = path.Join(at, part)
		info, err := root.Lstat(at)
		if errors.Is(err, fs.ErrNotExist) {
			return true, root.MkdirAll(path.Dir(name), 0o755)
		}
		if err != nil || !info.IsDir() {
			return false, err
		}
	}
	return false, nil
}

func neverKept(name string) bool { return name == ".git" || slices.Contains(toolsOwn, path.Base(name)) }

// neverKeptBeside is neverKept, but for one unit's cache. Terragrunt chooses the code there, so none of that is kept.
func neverKeptBeside(cache string) func(name string) bool {
	return func(name string) bool {
		return name != cache && neverKept(name) || strings.HasPrefix(name, cache+"/") && tfconfig.HasExtension(name)
	}
}

// Baseline is what a workspace held before an apply, other than what earlier applies wrote.
type Baseline struct {
	UnitCache string
	Committed map[string]bool
	Leftovers map[string]string // of the preview, with their stamps
}

// TakeBaseline looks at a workspace that is about to be applied.
func TakeBaseline(dir string) (Baseline, error) {
	b := Baseline{Committed: map[string]bool{}, Leftovers: map[string]string{}}
	from, err := readOrigins(dir)
	if err != nil {
		return b, err
	}
	b.UnitCache = from.UnitCache
	headers, err := list(dir, neverKeptBeside(b.UnitCache))
	for _, header := range headers {
		b.Leftovers[header.Name] = stamp(header)
	}
	for _, name := range from.Committed {
		b.Committed[name] = true
	}
	for _, name := range from.Restored {
		delete(b.Leftovers, name)
	}
	return b, err
}

// Restored returns the paths that RestoreWritten added to a workspace.
func Restored(dir string) ([]string, error) {
	from, err := readOrigins(dir)
	return from.Restored, err
}

func readOrigins(dir string) (from origins, err error) {
	file, err := os.OpenInRoot(dir, originsFile)
	if errors.Is(err, fs.ErrNotExist) { // it is a pull request's, or an earlier release made the preview
		return from, nil
	}
	if err != nil {
		return from, err
	}
	err = gob.NewDecoder(file).Decode(&from)
	return from, errors.Join(err, file.Close())
}

// stamp changes when a file is written. A folder's does not change with what is in it.
func stamp(header *tar.Header) string {
	if header.Typeflag == tar.TypeDir {
		return "folder"
	}
	return fmt.Sprint(header.Size, header.Mode, header.ModTime.UnixNano(), header.Linkname)
}

// Written is the files of a workspace that applies wrote.
type Written struct {
	dir     string
	headers []*tar.Header
}

// WrittenSince finds them after an apply, less the files to omit.
func WrittenSince(b Baseline, dir string, omit []string) (*Written, error) {
	skip := neverKeptBeside(b.UnitCache)
	headers, err := list(dir, func(name string) bool { return skip(name) || slices.Contains(omit, name) })
	headers = slices.DeleteFunc(headers, func(header *tar.Header) bool {
		return b.Committed[header.Name] && header.Typeflag != tar.TypeDir || b.Leftovers[header.Name] == stamp(header)
	})
	return &Written{dir: dir, headers: headers}, err
}

// Withhold leaves out the files that hold one of the secrets, and returns their names.
func (w *Written) Withhold(secrets []string) (withheld []string, err error) {
	w.headers = slices.DeleteFunc(w.headers, func(header *tar.Header) bool {
		if err != nil || len(secrets) == 0 || header.Typeflag != tar.TypeReg {
			return false
		}
		var found bool
		if found, err = holdsAny(w.dir, header.Name, secrets); found {
			withheld = append(withheld, header.Name)
		}
		return found
	})
	return withheld, err
}

// holdsAny reads a piece at a time, since the file may be large.
func holdsAny(dir, name string, secrets []string) (bool, error) {
	const piece = 1 << 20
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }() // it was only read
	overlap := len(slices.MaxFunc(secrets, func(a, b string) int { return len(a) - len(b) }))
	for at := int64(0); ; at += piece {
		text, err := io.ReadAll(io.NewSectionReader(file, at, int64(piece+overlap)))
		found := slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(text, []byte(secret)) })
		if found || err != nil || len(text) <= piece {
			return found, err
		}
	}
}

// Empty reports whether there are none.
func (w *Written) Empty() bool { return len(w.headers) == 0 }

// Pack streams them as a tar.gz.
func (w *Written) Pack(to io.Writer) error { return pack(to, w.dir, w.headers) }
