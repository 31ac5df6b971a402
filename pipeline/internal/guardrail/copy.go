package guardrail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// onCopy moves the inspection to a copy of the workspace, as Ansible's tools write beside what they read:
// caches, logs, compiled plugins. Installed requirements are large, and are read where they are.
func (i inspection) onCopy() (inspection, error) {
	original := filepath.Clean(i.Workspace)
	top := filepath.Join(i.temp, "workspace")
	if err := i.copyTree(top); err != nil {
		return i, fmt.Errorf("cannot copy the workspace: %w", err)
	}
	move := strings.NewReplacer(original, top).Replace
	moveAll := func(texts []string) (moved []string) {
		for _, text := range texts {
			moved = append(moved, move(text))
		}
		return moved
	}
	pb := *i.Ansible
	pb.Root = top
	pb.Dir = move(pb.Dir)
	pb.Scratch = i.private
	pb.Args = moveAll(pb.Args)
	pb.Runner.Env = append(slices.Clone(pb.Runner.Env), "PYTHONDONTWRITEBYTECODE=1")
	i.Runner = pb.Runner
	i.Workspace = top
	i.Ansible = &pb
	i.AnsiblePlaybooks = moveAll(i.AnsiblePlaybooks)
	return i, nil
}

// copyTree goes through Roots, as a tool that runs meanwhile may put a link on either side.
func (i inspection) copyTree(top string) error {
	from, err := os.OpenRoot(i.Workspace)
	if err != nil {
		return err
	}
	defer from.Close()
	return i.inTemp(top, func(to *os.Root, top string) error {
		return fs.WalkDir(from.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == dataDir || filepath.Join(i.Workspace, path) == i.Ansible.Galaxy) {
				return fs.SkipDir
			}
			if err == nil {
				err = copyEntry(from, path, to, filepath.Join(top, path))
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil // the preview's temporary files come and go
			}
			return err
		})
	})
}

// inTemp reaches a path in Temp by no link that leads out of it.
func (i inspection) inTemp(path string, use func(temp *os.Root, path string) error) error {
	inside, err := filepath.Rel(i.Temp, path)
	if err != nil {
		return err
	}
	temp, err := os.OpenRoot(i.Temp)
	if err != nil {
		return err
	}
	defer temp.Close()
	return use(temp, inside)
}

func copyEntry(from *os.Root, source string, to *os.Root, target string) error {
	info, err := from.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return to.Mkdir(target, 0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := from.Readlink(source)
		if err != nil {
			return err
		}
		return to.Symlink(link, target)
	case info.Mode().IsRegular():
		content, err := from.ReadFile(source)
		if err != nil {
			return err
		}
		return to.WriteFile(target, content, info.Mode().Perm())
	default:
		return nil
	}
}
