package workspace_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/plangate/plangate/pipeline/internal/git/gittest"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

func TestTimesAreThoseOfTheLastChange(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	committed := time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC) // every commit's
	repo.Commit("one", gittest.Files{"tf/main.tf": "", "tf/old/file": "a", "tf/new/file": "a", "tf/link": "-> new/file"})
	repo.Commit("two", gittest.Files{"tf/new/file": "b"})
	repo.Commit("three", gittest.Files{"README": ""})
	tree := repo.Tree()
	set, err := watch.Resolve(tree, watch.Spec{TerraformDir: "tf"})
	must(t, err)
	built := filepath.Join(t.TempDir(), "work")
	must(t, workspace.Build(tree, set, built))
	must(t, workspace.DateFiles(t.Context(), tree, set, built))
	put(t, built, "tf/.terraform/new", 0o644)
	must(t, workspace.DateFolders(built))
	var packed bytes.Buffer
	must(t, workspace.Pack(&packed, built))
	restored := filepath.Join(t.TempDir(), "work")
	must(t, workspace.Unpack(&packed, restored))

	for _, dir := range []string{built, restored} {
		for name, later := range map[string]time.Duration{
			"tf/old/file": 0, "tf/old": 0, "tf/link": 0, "tf/new/file": time.Second, "tf/new": time.Second, "tf": time.Second,
		} {
			info, err := os.Lstat(filepath.Join(dir, name))
			must(t, err)
			if want := committed.Add(later); !info.ModTime().Equal(want) {
				t.Errorf("%s/%s is of %v, want %v", dir, name, info.ModTime(), want)
			}
		}
	}
}

func TestADownloadsTimeChangesOnlyWithItsContent(t *testing.T) {
	t.Parallel()
	timeOf := func(content string) time.Time {
		dir := t.TempDir()
		must(t, workspace.DateByContent(dir, "roles"))
		file := filepath.Join(dir, "roles/app.j2")
		must(t, os.Mkdir(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(content), 0o644))
		must(t, workspace.DateByContent(dir, "roles"))
		info, err := os.Stat(file)
		must(t, err)
		return info.ModTime()
	}
	if first, again, other := timeOf("a"), timeOf("a"), timeOf("b"); !first.Equal(again) || first.Unix() == other.Unix() {
		t.Errorf("got %v, then %v, and %v for other content", first, again, other)
	}
}
