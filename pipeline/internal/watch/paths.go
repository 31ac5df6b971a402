package watch

import (
	"path"
	"slices"
	"strings"
)

// folderOf returns the path that a text names when it starts at base or, if it has gaps, the nearest folder that holds it.
// It is empty for a path on the server.
func folderOf(base, name string) (folder string, exact bool) {
	if strings.Contains(name, notYet) {
		return "", false
	}
	if strings.Contains(name, anyPath) || strings.HasPrefix(name, someText) {
		return ".", false
	}
	if rest, anchored := strings.CutPrefix(name, top); anchored {
		base = "."
		name = "./" + rest
	}
	if name == "" || name[0] == '/' || name[0] == '~' || strings.Contains(name, top) {
		return "", false
	}
	gap := strings.IndexAny(name, gaps)
	if gap < 0 {
		return base + "/" + name, true
	}
	known := strings.LastIndexByte(name[:gap], '/') + 1
	folder = path.Join(base, name[:known])
	below := 0
	for part := range strings.SplitSeq(name[known:], "/") {
		switch {
		case part == ".." && below == 0:
			folder = path.Dir(folder)
		case part == "..":
			below--
		case part != "" && part != "." && part != someText:
			below++
		}
	}
	return folder, false
}

// addPath watches a path that the code surely reads.
func (r *resolver) addPath(base, name string, c reason) {
	folder, exact := folderOf(base, name)
	if folder == "" || !r.spend(4+len(folder)/4) {
		return
	}
	if !exact {
		c = c.around()
	}
	r.add(folder, c)
	r.add(path.Clean(folder), c) // some tools drop "link/.." before the kernel sees it
}

// named watches a path that the code reads, and returns the files that it may be.
func (r *resolver) named(base, name string, c reason) []string {
	r.addPath(base, name, c)
	folder, exact := folderOf(base, name)
	if exact {
		return r.filesUnder(path.Clean(folder))
	}
	if folder == "" {
		return nil
	}
	ending := name[strings.LastIndexAny(name, gaps+"/")+1:]
	return slices.DeleteFunc(r.filesUnder(folder), func(file string) bool { return !strings.HasSuffix(file, ending) })
}

// absolute returns a path that starts at base as one that starts at the top.
func absolute(base, name string) string {
	rest, anchored := strings.CutPrefix(name, top)
	switch {
	case anchored:
		base = "."
	case path.IsAbs(name) || strings.HasPrefix(name, someText) || strings.HasPrefix(name, anyPath):
		return name
	}
	if hasGap(rest) { // cleaning could drop a gap
		return path.Join(top, base) + "/" + rest
	}
	if name = path.Join(top, base, rest); strings.HasPrefix(name, top) {
		return name
	}
	return "/" + someText
}

func baseName(name string) string {
	return strings.NewReplacer(top, someName, someText, someName, anyPath, someName).Replace(path.Base(name))
}

func dirName(name string) string {
	if strings.ContainsAny(path.Base(name), someText+anyPath) {
		return name // the gap may hold folders
	}
	if name == top {
		return "/" + someText
	}
	return path.Dir(name)
}

// climbs reports whether a path may have a ".." in it.
func climbs(s string) bool {
	return strings.Contains(s, anyPath) || strings.Contains(s, "..") && strings.Contains("/"+s+"/", "/../")
}

// content returns the text of the file that a name without gaps leads to.
func (r *resolver) content(base, name string) (string, bool) {
	if file, exact := folderOf(base, name); exact {
		return r.text(path.Clean(file))
	}
	return "", false
}

// escapes reports whether a path may lead out of the folder that it starts in.
func escapes(s string) bool { return climbs(s) || strings.Contains(s, top) }
