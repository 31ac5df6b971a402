package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

// overwrite replaces the files that match, of which there must be some.
func overwrite(t *testing.T, dir, pattern, content string) {
	t.Helper()
	names, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("%s matches nothing: %v", pattern, err)
	}
	for _, name := range names {
		must(t, os.Remove(filepath.Join(dir, name)))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

// use fetches and reads as a run does.
func use(t *testing.T, mirror *git.Mirror, repo *gittest.Repo) (content string, err error) {
	head, err := mirror.Fetch(t.Context(), repo.Dir, "", "main")
	if err != nil {
		return "", err
	}
	tree, err := mirror.Tree(t.Context(), head)
	if err != nil {
		return "", err
	}
	defer func() { must(t, tree.Close()) }()
	entry, _ := tree.Lookup("a")
	text, err := tree.Read(entry)
	return string(text), err
}

func TestADamagedMirrorIsClonedAgain(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	head := repo.Commit("one", gittest.Files{"a": "whole"})
	blob := repo.Git("rev-parse", "HEAD:a")
	for _, damage := range []struct{ pattern, content string }{
		{"objects/??/*", ""},
		{"objects/" + blob[:2] + "/" + blob[2:], "junk"},
		{"objects/pack/*.pack", "junk"},
		{"objects/pack/*.idx", ""},
		{"refs/branches/*", ""},
		{"HEAD", ""},
		{"config", "\x00junk"},
	} {
		for _, restarted := range []bool{false, true} {
			t.Run(damage.pattern, func(t *testing.T) {
				dir := t.TempDir()
				mirror, other := open(t, dir), open(t, dir)
				_, err := use(t, mirror, repo)
				must(t, err)
				if filepath.Dir(damage.pattern) == "objects/pack" {
					repo.Git("--git-dir", dir, "repack", "-adq")
				}
				if overwrite(t, dir, damage.pattern, damage.content); restarted {
					mirror = open(t, dir)
				}
				_, _ = use(t, mirror, repo) // it meets the damage, unless opening did
				mirror, err = mirror.Reopen(t.Context())
				must(t, err)
				if has, err := other.Has(t.Context(), head); !errors.Is(err, git.ErrDamaged) {
					t.Errorf("another reader is told %v, %v", has, err)
				}
				if content, err := use(t, mirror, repo); content != "whole" || err != nil {
					t.Errorf("the new clone gives %q, %v", content, err)
				}
			})
		}
	}
}

func TestAWholeMirrorIsKept(t *testing.T) {
	t.Parallel()
	repo, mirror := gittest.New(t), open(t, t.TempDir())
	if mirror.Examine(t.Context()) {
		t.Fatal("a new mirror is taken for damaged")
	}
	first := repo.Commit("one", gittest.Files{"a": "1"})
	odd := repo.Feed("tree "+repo.Git("rev-parse", "HEAD^{tree}")+"\nparent "+first+"\nauthor nobody 1 +0000\ncommitter a <a> 1 +0000\n\nodd\n",
		"hash-object", "-t", "commit", "-w", "--literally", "--stdin")
	repo.Git("update-ref", "refs/heads/main", odd)
	wantHead(t, mirror, repo.Dir, "", "main", odd)
	if _, err := mirror.Fetch(t.Context(), filepath.Join(repo.Dir, "absent"), "", "main"); err == nil || mirror.Examine(t.Context()) {
		t.Errorf("after %v, the mirror is taken for damaged", err)
	}
}
