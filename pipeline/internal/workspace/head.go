package workspace

import (
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// AddHead makes dir the top of a repository whose HEAD is the tree's commit. That commit is its only object,
// and it has no remote, so git leads to no other file and to no credential.
func AddHead(ctx context.Context, tree *git.Tree, dir string) error {
	id, commit, err := tree.Commit(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	object := path.Join(".git/objects", id[:2], id[2:])
	if err := errors.Join(root.MkdirAll(path.Dir(object), 0o755), root.MkdirAll(".git/refs", 0o755)); err != nil {
		return err
	}
	return errors.Join(
		root.WriteFile(".git/HEAD", []byte(id+"\n"), 0o644),
		root.WriteFile(".git/shallow", []byte(id+"\n"), 0o644),
		create(root, object, 0o644, func(w io.Writer) error {
			compressed := zlib.NewWriter(w)
			_, err := fmt.Fprintf(compressed, "commit %d\x00%s", len(commit), commit)
			return errors.Join(err, compressed.Close())
		}))
}
