package previewcode

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

const (
	maxTextSize = 8 << 20
	maxLinks    = 40
	lastLine    = math.MaxInt

	// top stands for the top of the workspace in a text, and gap for what only a run can tell.
	top = "/@top"
	gap = "*"
)

func anchored(name string) string { return top + "/" + name }

// from returns a path as written in dir. One on the server stays absolute.
func from(dir, name string) string {
	if at := strings.LastIndex(name, top); at >= 0 {
		return "./" + name[at+len(top):]
	}
	if path.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// resolve follows the links in a path. It gives "" for one that leads to nothing, or out of the workspace.
func (f *finder) resolve(name string) string {
	actual, known := f.resolved[name]
	if !known && name != "" && !path.IsAbs(name) {
		actual = f.follow(name)
		f.resolved[name] = actual
	}
	return actual
}

func (f *finder) follow(name string) string {
	actual := "."
	var link, target string
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(actual, rest[0])
		rest = rest[1:]
		if next == ".." || path.IsAbs(target) {
			if link != "" { // what is there cannot be judged, so the link is
				f.note("a link that leads out of the repository", span{File: link}, "link", link, target)
			}
			return ""
		}
		info, err := f.root.Lstat(next)
		if errors.Is(err, fs.ErrPermission) {
			f.fail(err)
		}
		if err != nil || links > maxLinks {
			return ""
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			actual = next
			continue
		}
		links++
		link = next
		target, err = f.root.Readlink(link)
		f.fail(err)
		rest = append(strings.Split(target, "/"), rest...)
	}
	return actual
}

// mode is irregular for what is not there.
func (f *finder) mode(name string) fs.FileMode {
	if info, err := f.root.Lstat(f.resolve(name)); err == nil {
		return info.Mode()
	}
	return fs.ModeIrregular
}

func (f *finder) isFile(name string) bool       { return f.mode(name).IsRegular() }
func (f *finder) isDir(name string) bool        { return f.mode(name).IsDir() }
func (f *finder) isExecutable(name string) bool { return f.isFile(name) && f.mode(name)&0o111 != 0 }

// entries returns the paths directly in a folder, sorted. It leaves out what the tools put there.
func (f *finder) entries(dir string) []string {
	dir = f.resolve(dir)
	names, known := f.listed[dir]
	if known || !f.isDir(dir) {
		return names
	}
	entries, err := fs.ReadDir(f.root.FS(), dir)
	f.fail(err)
	for _, entry := range entries {
		if !slices.Contains([]string{".git", ".terraform", tfconfig.UnitCache, GalaxyFolder}, entry.Name()) {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	f.listed[dir] = names
	return names
}

// filesUnder returns a file itself, or all the files below a folder.
func (f *finder) filesUnder(name string) (files []string) {
	seen := map[string]bool{}
	var walk func(string)
	walk = func(name string) {
		if f.isFile(name) {
			files = append(files, name)
		} else if actual := f.resolve(name); !seen[actual] && f.step() {
			seen[actual] = true
			for _, entry := range f.entries(name) {
				walk(path.Join(name, path.Base(entry)))
			}
		}
	}
	if actual := f.resolve(name); actual == f.resolve(path.Clean(name)) {
		walk(path.Clean(name))
	} else if actual != "" { // by way of "link/.."
		walk(actual)
	}
	return files
}

// matching returns the files that a path may name. A gap stands for folders too only if deep is set.
func (f *finder) matching(name string, deep bool) []string {
	before, _, hasGap := strings.Cut(name, gap)
	if !hasGap {
		// Some tools drop "folder/.." before the kernel sees it.
		files := []string{f.resolve(name), f.resolve(path.Clean(name))}
		return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return !f.isFile(file) })
	}
	start := strings.LastIndexByte(before, '/') + 1
	dir := f.resolve(name[:start])
	if dir == "" {
		return nil
	}
	anything := "[^/]*"
	if deep {
		anything = ".*"
	}
	pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(path.Join(dir, name[start:])), `\*`, anything) + "$")
	if err != nil {
		return nil
	}
	files := f.entries(dir)
	if deep || strings.Contains(name[start:], "/") {
		files = f.filesUnder(dir)
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !pattern.MatchString(file) || !f.isFile(file) })
}

// text returns a file's content, unless it is too large.
func (f *finder) text(name string) (text string, whole bool) {
	text, known := f.texts[name]
	if !known && f.isFile(name) {
		var content strings.Builder
		f.copy(&content, name, maxTextSize+1)
		text = content.String()
		f.texts[name] = text
	}
	if len(text) > maxTextSize {
		return "", false
	}
	return text, true
}

func (f *finder) copy(to io.Writer, name string, limit int64) {
	file, err := f.root.Open(f.resolve(name))
	if err == nil {
		_, err = io.Copy(to, io.LimitReader(file, limit))
		err = errors.Join(err, file.Close())
	}
	f.fail(err)
}

func (f *finder) contentDigest(name string) string {
	hash := sha256.New()
	f.copy(hash, name, math.MaxInt64)
	return hex.EncodeToString(hash.Sum(nil))
}

// addFile notes a whole file.
func (f *finder) addFile(what, name string) {
	if !f.first("file", name) {
		return
	}
	at := span{File: f.resolve(name)}
	if text, _ := f.text(at.File); !strings.Contains(text, "\x00") {
		at.Line = 1
		at.Last = lastLine
	}
	shown, _ := f.shown(name)
	f.note(what, at, "file", shown, f.contentDigest(name))
}

func (f *finder) addUnreadable(name string) {
	f.addFile("a file that cannot be searched for code", name)
}

// upwards lists dir and the folders above it.
func upwards(dir string) []string {
	if dir == path.Dir(dir) {
		return []string{dir}
	}
	return append([]string{dir}, upwards(path.Dir(dir))...)
}
