package workspace_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git/gittest"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

func TestGitKnowsTheCommitAndNothingElse(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("one", gittest.Files{"tf/main.tf": "", "other/secret": "hunter2"})
	head := repo.Commit("two", gittest.Files{"tf/more.tf": ""})
	tree := repo.Tree()
	built := filepath.Join(t.TempDir(), "work")
	must(t, build(t, tree, built, watch.Spec{TerraformDir: "tf"}))
	must(t, workspace.AddHead(t.Context(), tree, built))
	var packed bytes.Buffer
	must(t, workspace.Pack(&packed, built))
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, workspace.Unpack(&packed, top))

	repo.Dir = filepath.Join(top, "tf")
	for want, args := range map[string][]string{
		head:     {"rev-parse", "HEAD"},
		top:      {"rev-parse", "--show-toplevel"},
		head[:7]: {"describe", "--always"},
		"two":    {"log", "--format=%s"},
		"commit": {"cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"},
		"":       {"config", "--list"},
	} {
		if got := repo.Git(args...); got != want {
			t.Errorf("git %q gave %q, want %q", args, got, want)
		}
	}
}
