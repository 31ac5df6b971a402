package git_test

import (
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

func TestTree(t *testing.T) {
	t.Parallel()
	files := gittest.Files{"a/b": "#!/bin/sh", "a/c/d": "", "a.b": "-> a/b", "a0": strings.Repeat("\x00\n", 100_000), "a b\t日本": "x"}
	repo := gittest.New(t)
	repo.Commit("one", files)
	tree := repo.Tree()

	for folder, want := range map[string][]string{"a": {"a/b", "a/c/d"}, "a0": {"a0"}, "a/c/d/e": nil, "b": nil} {
		var got []string
		for _, e := range tree.Under(folder) {
			got = append(got, e.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("Under(%q) = %q", folder, got)
		}
	}
	for name, want := range map[string]git.Kind{"a/b": git.Executable, "a.b": git.Symlink, "a0": git.File} {
		if e, ok := tree.Lookup(name); !ok || e.Kind != want {
			t.Errorf("Lookup(%q) = %+v, %t", name, e, ok)
		}
	}

	readAll := func() {
		for name, want := range files {
			e, _ := tree.Lookup(name)
			if got, err := tree.Read(e); string(got) != strings.TrimPrefix(want, "-> ") || err != nil {
				t.Errorf("Read(%q) = %d bytes, %v", name, len(got), err)
			}
		}
	}
	_, closed := io.Pipe()
	must(t, closed.Close())
	if err := tree.Copy(closed, tree.Under("a0")[0]); err == nil {
		t.Error("Copy to a closed pipe succeeded")
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(readAll)
	}
	readers.Wait()
	must(t, tree.Close())
	readAll()
}

func TestExtractReadsOnce(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("one", gittest.Files{"a": "x y"})
	tree, calls := repo.Tree(), 0
	var words git.Extractor[[]string] = func(_ string, content []byte) []string {
		calls++
		return strings.Fields(string(content))
	}
	for range 2 {
		if got, err := git.Extract(tree, &words, tree.Under("a")[0]); !slices.Equal(got, []string{"x", "y"}) || calls != 1 || err != nil {
			t.Errorf("Extract = %q, %v after %d calls", got, err, calls)
		}
	}
}

func TestATreeIsTheSameWhicheverWasListedBefore(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	commits := []string{repo.Commit("one", gittest.Files{"a": "file", "b/c": "1", "d": "-> a", "e": "gone", "f\n日本": "x"})}
	repo.Git("rm", "--quiet", "a", "b/c", "e")
	repo.StageSubmodule("vendor")
	commits = append(commits, repo.Commit("two", gittest.Files{
		"a/folder": "now", "a.b": "", "b": "a file", "d": "#!/bin/sh", "f\n日本": "longer", ":(glob)*": "", "-e\u0301": "",
	}))
	commits = append(commits, repo.Commit("empty", nil))
	entries := func(mirror *git.Mirror, sha string) []git.Entry {
		tree, err := mirror.Tree(t.Context(), sha)
		must(t, err)
		return tree.Under(".")
	}

	used, _ := repo.Mirror()
	for _, i := range []int{0, 1, 2, 2, 0} {
		fresh, _ := repo.Mirror()
		if got, want := entries(used, commits[i]), entries(fresh, commits[i]); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("commit %d:\ngot  %v\nwant %v", i, got, want)
		}
	}
}
