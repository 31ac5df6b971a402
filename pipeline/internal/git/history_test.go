package git_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

var awkward = []string{"\nline", "-rf", ":colon", "a b/[x]*.tf", "本番/設定.tf"}

func TestHistory(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t), t.Context()
	files := gittest.Files{}
	for _, name := range awkward {
		files[name] = name
	}
	const message = ":題名\n\nBody\n\nCo-authored-by: Sam <sam@example.com>"
	root := repo.Commit(message, files)
	repo.Git("checkout", "-b", "side")
	side := repo.Commit("side", gittest.Files{"side": "1"})
	repo.Git("checkout", "main")
	empty := repo.Commit("", nil)
	repo.Git("merge", "--no-ff", "--message=merge", "side")
	merge := repo.Git("rev-parse", "HEAD")
	repo.Git("mv", "--", "-rf", "renamed")
	repo.StageSubmodule("vendor")
	rename := repo.Commit("rename", nil)
	mirror, _ := repo.Mirror()
	unknown := strings.Repeat("a", 40)

	commit := func(sha, subject, message string, parents int, paths ...string) git.Commit {
		return git.Commit{
			SHA: sha, Subject: subject, Message: message, Parents: parents, Paths: paths,
			Author:    git.Person{Name: "美香", Email: "mika@example.com"},
			Committer: git.Person{Name: "Noor", Email: "noor@example.com"},
			Time:      time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		}
	}
	all := []git.Commit{
		commit(root, ":題名", message, 0, awkward...),
		commit(empty, "", "", 1),
		commit(merge, "merge", "merge", 2, "side"),
		commit(rename, "rename", "rename", 1, "-rf", "renamed", "vendor"),
	}
	for i := range all[1:] {
		all[i+1].FirstParent = all[i].SHA
	}
	for after, want := range map[string][]git.Commit{"": all, empty: all[2:], side: all[1:], rename: nil} {
		got, err := mirror.Line(ctx, after, rename)
		for i, c := range got {
			if c.Displaces != (after == side && c.SHA == merge) {
				t.Errorf("after %q, %s displaces: %t", after, c.Subject, c.Displaces)
			}
			got[i].Added, got[i].Deleted, got[i].Displaces = nil, nil, false // the range's tests prove the first two
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Line after %q = %+v, %v\nwant %+v", after, got, err, want)
		}
	}
	for _, after := range []string{unknown, "--all"} {
		if _, err := mirror.Line(ctx, after, rename); err == nil {
			t.Errorf("Line after %q succeeded", after)
		}
	}

	var tests []func([]string) bool
	for _, name := range []string{"-rf", "side", "本番/設定.tf", "never"} {
		tests = append(tests, func(paths []string) bool { return slices.Contains(paths, name) })
	}
	if got, err := mirror.Newest(ctx, rename, tests); err != nil || !slices.Equal(got, []string{rename, merge, root, ""}) {
		t.Errorf("Newest = %q, %v", got, err)
	}

	if got, err := mirror.Diff(ctx, root, rename); err != nil || !slices.Equal(got, []string{"-rf", "renamed", "side", "vendor"}) {
		t.Errorf("Diff = %q, %v", got, err)
	}
	if got, err := mirror.Diff(ctx, root, empty); err != nil || got != nil {
		t.Errorf("Diff of equal trees = %q, %v", got, err)
	}
	if _, err := mirror.Diff(ctx, unknown, root); err == nil {
		t.Error("Diff from an unknown commit succeeded")
	}

	for _, c := range []struct{ a, b, base string }{
		{root, rename, root}, {side, rename, side}, {root, root, root}, {rename, root, root},
		{side, empty, root}, {unknown, rename, ""}, {root, unknown, ""}, {"", root, ""},
	} {
		if got, err := mirror.MergeBase(ctx, c.a, c.b); got != c.base || err != nil {
			t.Errorf("MergeBase(%q, %q) = %q, %v", c.a, c.b, got, err)
		}
		if got, err := mirror.IsAncestor(ctx, c.a, c.b); got != (c.base != "" && c.base == c.a) || err != nil {
			t.Errorf("IsAncestor(%q, %q) = %t, %v", c.a, c.b, got, err)
		}
	}

	repo.Git("checkout", "--orphan", "unrelated")
	orphan := repo.Commit("orphan", nil)
	wantHead(t, mirror, repo.Dir, "", "unrelated", orphan)
	if got, err := mirror.MergeBase(ctx, orphan, rename); got != "" || err != nil {
		t.Errorf("MergeBase of unrelated commits = %q, %v", got, err)
	}
}

func TestTouchedIsKnownOnlyAlongTheFirstParents(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Commit("root", gittest.Files{"a": "1"})
	aside := repo.Commit("aside", gittest.Files{"b": "1"})
	repo.Git("reset", "--quiet", "--hard", root)
	repo.Commit("change", gittest.Files{"z": "1", "a": "2"})
	reverted := repo.Commit("change back", gittest.Files{"a": "1"})
	repo.Git("merge", "--quiet", "--no-edit", aside)
	mirror, head := repo.Mirror()

	for _, c := range []struct {
		name, base, head string
		want             []string
		known            bool
	}{
		{"the same commit", head, head, nil, true},
		{"a change and its revert", root, reverted, []string{"a", "z"}, true},
		{"a merge", reverted, head, []string{"b"}, true},
		{"a second parent", aside, head, nil, false},
		{"a step back", head, root, nil, false},
		{"a commit that is gone", strings.Repeat("1", 40), head, nil, false},
		{"no base", "", head, nil, false},
	} {
		if got, known := mirror.Touched(t.Context(), c.base, c.head); known != c.known || known && !slices.Equal(got, c.want) {
			t.Errorf("%s: Touched = %q, %t", c.name, got, known)
		}
	}
}
