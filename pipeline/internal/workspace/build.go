package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

// Build makes dir afresh with the watched files of tree, as they were committed. Of their attributes, only eol counts.
func Build(tree *git.Tree, set *watch.Set, dir string) error {
	return afresh(dir, func(root *os.Root) error {
		files := set.Files(tree)
		// Every folder comes first, so that no link can stand in for one.
		if err := makeFolders(root, files); err != nil {
			return err
		}
		for _, e := range files {
			if err := write(root, tree, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func makeFolders(root *os.Root, files []git.Entry) error {
	made := "."
	for _, e := range files {
		for part := range strings.SplitSeq(e.Path, "/") {
			if part == "." || part == ".." || strings.EqualFold(part, ".git") {
				return fmt.Errorf("the commit holds %q, a path that Git itself would not check out: remove it from the repository", e.Path)
			}
		}
		if folder := path.Dir(e.Path); folder != made {
			if err := root.MkdirAll(folder, 0o755); err != nil {
				return err
			}
			made = folder
		}
	}
	return nil
}

const maxPointerSize = 1024

var lfsPointer = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\n(?:.*\n)*oid sha256:`)

func write(root *os.Root, tree *git.Tree, e git.Entry) error {
	mode := fs.FileMode(0o644)
	switch e.Kind {
	case git.Submodule:
		return notFetched(tree, e, "a Git submodule")
	case git.Symlink:
		target, err := tree.Read(e)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), e.Path)
	case git.Executable:
		mode = 0o755
	case git.File:
	}
	convert, err := tree.LineEndings(e)
	if err != nil {
		return err
	}
	return create(root, e.Path, mode, func(w io.Writer) error {
		if e.Size > maxPointerSize && convert == nil {
			return tree.Copy(w, e)
		}
		content, err := tree.Read(e)
		if err != nil {
			return err
		}
		if lfsPointer.Match(content) {
			return notFetched(tree, e, "stored in Git LFS")
		}
		if convert != nil {
			content = convert(content)
		}
		_, err = w.Write(content)
		return err
	})
}

func notFetched(tree *git.Tree, e git.Entry, what string) error {
	why := cmp.Or(tree.Unfetched(e), errors.New("its form is not one that plangate knows"))
	return fmt.Errorf("%q is %s, and could not be fetched: %w. "+
		"If the tools do not need it, exclude it with `watch: [%q]`", e.Path, what, why, "!"+e.Path)
}
