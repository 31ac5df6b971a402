package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

func TestOnlyAnswersThatCannotChangeAreRemembered(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	mirror := open(t, dir)
	head := repo.Commit("one", gittest.Files{"a": "1"})
	wantHas := func(when string, want bool) {
		t.Helper()
		if has, err := mirror.Has(t.Context(), head); has != want || err != nil {
			t.Fatalf("%s, Has = %t, %v", when, has, err)
		}
	}
	wantHas("before the fetch", false)
	_, err := mirror.Fetch(t.Context(), repo.Dir, "", "main")
	must(t, err)
	wantHas("after the fetch", true)
	must(t, os.Rename(filepath.Join(dir, "objects"), filepath.Join(dir, "aside")))
	wantHas("when git could not have answered", true)
}
