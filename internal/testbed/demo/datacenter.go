package demo

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// datacenter is the folder in which each of the sample's servers is a folder.
type datacenter string

// disks are the servers' files at one moment, by paths such as web1/shop.conf.
type disks map[string]string

// read leaves out what it cannot read, as Terraform may be removing a server just then.
func (dc datacenter) read() disks {
	found := disks{}
	paths, _ := fs.Glob(os.DirFS(string(dc)), "*/*") // the pattern is well formed
	for _, path := range paths {
		if content, err := os.ReadFile(filepath.Join(string(dc), path)); err == nil {
			found[path] = string(content)
		}
	}
	return found
}

// replace edits a file behind the back of both tools.
func (dc datacenter) replace(path, old, replacement string) error {
	content, exists := dc.read()[path]
	if !exists {
		return fmt.Errorf("%s does not exist yet; approve prod's card first", path)
	}
	return os.WriteFile(filepath.Join(string(dc), path), []byte(strings.Replace(content, old, replacement, 1)), 0o600)
}

// changesSince returns a line for each file that differs, with what it lost and gained.
func (now disks) changesSince(before disks) []string {
	both := disks{}
	maps.Copy(both, before)
	maps.Copy(both, now)
	var changes []string
	for _, path := range slices.Sorted(maps.Keys(both)) {
		old, existed := before[path]
		content, exists := now[path]
		switch {
		case !existed:
			changes = append(changes, "+ "+path+": "+linesOnlyIn(content, ""))
		case !exists:
			changes = append(changes, "- "+path)
		case old != content:
			changes = append(changes, "~ "+path+": "+linesOnlyIn(old, content)+" → "+linesOnlyIn(content, old))
		}
	}
	return changes
}

// linesOnlyIn leaves out comments.
func linesOnlyIn(text, other string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") && !slices.Contains(slices.Collect(strings.Lines(other)), line) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return strings.Join(lines, ", ")
}
