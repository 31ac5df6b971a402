package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// clone is a working copy.
type clone struct {
	root    *os.Root
	files   []string        // tracked, sorted, from the top
	folders map[string]bool // those that the files are in, at any depth
}

func openClone(ctx context.Context, dir string) (*clone, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: name one in a clone of your repository", dir)
	}
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if refusal, ok := errors.AsType[*exec.ExitError](err); ok {
		why, _, _ := strings.Cut(strings.TrimPrefix(string(refusal.Stderr), "fatal: "), "\n")
		return nil, fmt.Errorf("run this in a clone of your repository, or name one: plangate init DIR (git says: %s)", why)
	} else if err != nil {
		return nil, fmt.Errorf("cannot run git; install it: %w", err)
	}
	listed, err := git(ctx, top, "ls-files", "-z", "--deduplicate")
	if err != nil {
		return nil, fmt.Errorf("git cannot list the files of %s: %w", top, err)
	}
	c := &clone{folders: map[string]bool{}}
	c.files = slices.DeleteFunc(strings.Split(listed, "\x00"), func(file string) bool { return file == "" || !utf8.ValidString(file) })
	for _, file := range c.files {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			c.folders[dir] = true
		}
	}
	c.root, err = os.OpenRoot(top)
	return c, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), err
}

// ask returns git's answer, or nothing if it has none.
func (c *clone) ask(ctx context.Context, args ...string) string {
	answer, err := git(ctx, c.root.Name(), args...)
	if err != nil {
		return ""
	}
	return answer
}

// read returns nothing for a file that was deleted, or that links out of the clone.
func (c *clone) read(file string) string {
	content, _ := c.root.ReadFile(file)
	return strings.TrimPrefix(string(content), "\ufeff")
}

func (c *clone) has(file string) bool {
	_, found := slices.BinarySearch(c.files, file)
	return found
}

var notDeployed = []string{
	"example", "examples", "sample", "samples", "test", "tests", "testdata", "fixtures", "molecule",
	"docs", "vendor", "node_modules", "ansible_collections",
}

// aside reports whether a folder holds examples, tests or other people's code.
func (c *clone) aside(dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		name := strings.ToLower(path.Base(dir))
		if name[0] == '.' || slices.Contains(notDeployed, name) && (name != "test" || !c.amongStages(dir)) {
			return true
		}
	}
	return false
}

// amongStages tells envs/test, beside envs/prod, from a folder of tests.
func (c *clone) amongStages(dir string) bool {
	for word := range stages {
		if sibling := path.Join(path.Dir(dir), word); sibling != dir && c.folders[sibling] {
			return true
		}
	}
	return false
}

// below reports whether any folder on the way to dir has one of these names.
func below(dir string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool { return slices.Contains(names, name) })
}

// nearest returns the closest folder above a file that is a key of folders.
func nearest[T any](folders map[string]T, file string) (string, bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if _, ok := folders[dir]; ok || dir == "." {
			return dir, ok
		}
	}
}

// relative names a file from dir. Both are given from the top.
func relative(dir, file string) string {
	up := ""
	for ; dir != "." && !strings.HasPrefix(file, dir+"/"); dir = path.Dir(dir) {
		up += "../"
	}
	return up + strings.TrimPrefix(file, dir+"/")
}
