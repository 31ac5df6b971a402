package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is where the kernel gives up too.
const maxLinks = 40

// follow returns where an absolute path leads, and the links on the way. It need not exist.
func follow(path string) (end string, links []string) {
	end = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(end, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) > maxLinks {
			end = next
			continue
		}
		links = append(links, next)
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			end = "/"
		}
	}
	return end, links
}

func resolved(path string) string {
	end, _ := follow(path)
	return end
}

// trails returns where the paths lead, and the links on the way, since to replace one would be as good as to write there.
func trails(paths []string) (all []string) {
	for _, path := range paths {
		end, links := follow(path)
		all = append(append(all, end), links...)
	}
	return all
}

// within reports whether a clean path is folder or lies below it.
func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

// holder returns the one of folders that path lies in, wherever their links lead, or "".
func holder(path string, folders []string) string {
	path = resolved(path)
	for _, folder := range folders {
		if within(path, resolved(folder)) {
			return folder
		}
	}
	return ""
}

// around visits the fewest files and folders that cover all of folder but the holes. A link is passed over,
// as what it leads to is judged where it lies.
func around(folder string, holes []string, visit func(path string, mode fs.FileMode)) {
	if slices.Contains(holes, folder) {
		return
	}
	below := map[string][]string{}
	for _, hole := range holes {
		name, _, _ := strings.Cut(strings.TrimPrefix(hole[len(folder):], "/"), "/")
		below[name] = append(below[name], hole)
	}
	for name, holes := range below {
		path := filepath.Join(folder, name)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			around(path, holes, visit)
		}
	}
	entries, _ := os.ReadDir(folder) // what we cannot list stays denied
	for _, entry := range entries {
		if below[entry.Name()] != nil || entry.Type() == fs.ModeSymlink {
			continue
		}
		if info, err := entry.Info(); err == nil {
			visit(filepath.Join(folder, entry.Name()), info.Mode())
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
