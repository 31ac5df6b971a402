package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

func TestMergeOfAPullRequest(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	root := repo.Commit("root", gittest.Files{"a": "1\n2\n3\n4\n", ".gitattributes": "* merge=union\n"})
	head := repo.Commit("pull", gittest.Files{"a": "one\n2\n3\n4\n"})
	repo.Git("update-ref", "refs/pull/7/head", head)
	repo.Git("reset", "--hard", root)
	base := repo.Commit("base", gittest.Files{"a": "1\n2\n3\nfour\n"})
	rival := repo.Commit("rival", gittest.Files{"a": "uno\n2\n3\nfour\n"})
	merge := func(mirror *git.Mirror) string {
		wantHead(t, mirror, repo.Dir, "", "main", rival)
		if got, err := mirror.FetchPull(t.Context(), repo.Dir, "", 7); got != head || err != nil {
			t.Fatalf("FetchPull = %q, %v; want %q", got, err, head)
		}
		commit, err := mirror.Merge(t.Context(), base, head)
		must(t, err)
		return commit
	}
	mirror := open(t, dir)
	commit := merge(mirror)
	if got := repo.Git("--git-dir", dir, "show", commit+":a"); got != "one\n2\n3\nfour" {
		t.Errorf("merged to %q", got)
	}
	if got := repo.Git("--git-dir", dir, "log", "-1", "--format=%P %at %ct", commit); got != base+" "+head+" 946684800 946684800" {
		t.Errorf("parents and dates: %s", got)
	}
	if again := merge(open(t, t.TempDir())); again != commit {
		t.Errorf("another mirror made %s, not %s", again, commit)
	}
	if _, err := mirror.Merge(t.Context(), rival, head); !errors.Is(err, git.ErrConflict) || !strings.Contains(err.Error(), `"a"`) {
		t.Errorf("conflict: %v", err)
	}
	if _, err := mirror.Merge(t.Context(), base, strings.Repeat("1", 40)); err == nil || errors.Is(err, git.ErrConflict) {
		t.Errorf("unknown commit: %v", err)
	}
	if _, err := mirror.FetchPull(t.Context(), repo.Dir, "", 8); !errors.Is(err, git.ErrNoBranch) {
		t.Errorf("unknown pull request: %v", err)
	}

	repo.Git("--git-dir", dir, "gc", "--prune=now")
	for sha, want := range map[string]bool{base: true, head: false, commit: false} {
		if has, err := mirror.Has(t.Context(), sha); has != want || err != nil {
			t.Errorf("after housekeeping, Has(%s) = %t, %v", sha, has, err)
		}
	}
}

func TestMergeNeedsANewerGit(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	must(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho git version 2.37.1\n"), 0o755))
	if _, err := open(t, t.TempDir()).Merge(t.Context(), "", ""); err == nil || !strings.Contains(err.Error(), "Git 2.38 or newer") {
		t.Errorf("with an old git: %v", err)
	}
}
