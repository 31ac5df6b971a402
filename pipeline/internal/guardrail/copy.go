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
	top := filepath.Join(i.private, "workspace")
	if err := copyTree(original, top, i.Ansible.Galaxy); err != nil {
		return i, fmt.Errorf("cannot copy the workspace: %w", err)
	}
	move := strings.NewReplacer(original, top).Replace
	pb := *i.Ansible
	pb.Root = top
	pb.Dir = move(pb.Dir)
	pb.Scratch = i.private
	pb.Args = slices.Clone(pb.Args)
	for n, arg := range pb.Args {
		pb.Args[n] = move(arg)
	}
	pb.Runner.Env = append(slices.Clone(pb.Runner.Env), "PYTHONDONTWRITEBYTECODE=1")
	i.Runner = pb.Runner
	i.Workspace = top
	i.Ansible = &pb
	i.AnsiblePlaybook = move(i.AnsiblePlaybook)
	return i, nil
}

func copyTree(from, to, except string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		source := filepath.Join(from, path)
		if err == nil && entry.IsDir() && (entry.Name() == dataDir || source == except) {
			return fs.SkipDir
		}
		if err == nil {
			err = copyEntry(source, filepath.Join(to, path))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the preview's temporary files come and go
		}
		return err
	})
}

func copyEntry(source, target string) error {
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(target, 0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(link, target)
	case info.Mode().IsRegular():
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, info.Mode().Perm())
	default:
		return nil
	}
}
