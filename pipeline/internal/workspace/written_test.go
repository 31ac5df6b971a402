package workspace_test

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/plangate/plangate/pipeline/internal/workspace"
)

// applied plays one run on these committed files, and returns what is kept of it.
func applied(t *testing.T, kept io.Reader, committed []string, apply func(dir string)) io.Reader {
	t.Helper()
	dir := t.TempDir()
	for _, name := range committed {
		put(t, dir, name, 0o644)
	}
	must(t, workspace.RestoreWritten(kept, dir))
	put(t, dir, "tf/leftover", 0o644)
	baseline, err := workspace.TakeBaseline(dir)
	must(t, err)
	apply(dir)
	written, err := workspace.WrittenSince(baseline, dir, []string{"key"})
	must(t, err)
	_, err = written.Withhold([]string{"canary", "another"})
	must(t, err)
	var packed bytes.Buffer
	must(t, written.Pack(&packed))
	return &packed
}

func TestWhatAppliesWroteComesBack(t *testing.T) {
	t.Parallel()
	built := time.Unix(1_700_000_000, 987_654_321)
	kept := applied(t, nil, []string{"tf/main.tf", "tf/edited"}, func(dir string) {
		for _, name := range []string{"tf/builds/a.zip", "tf/deleted", "tf/.terraform/x", "key", "blocked/file"} {
			put(t, dir, name, 0o600)
		}
		must(t, os.Chtimes(filepath.Join(dir, "tf/builds/a.zip"), built, built))
		must(t, os.WriteFile(filepath.Join(dir, "tf/login"), append(make([]byte, 2<<20-3), "canary\n"...), 0o644))
		must(t, os.WriteFile(filepath.Join(dir, "tf/edited"), []byte("by the apply"), 0o644))
		must(t, os.WriteFile(filepath.Join(dir, "tf/adopted"), []byte("by the apply"), 0o644))
	})
	kept = applied(t, kept, []string{"tf/main.tf", "tf/adopted", "blocked"}, func(dir string) {
		if got := snapshot(t, dir)["tf/adopted"]; got != "-rw-r--r-- tf/adopted" {
			t.Errorf("the committed file is %q", got)
		}
		must(t, os.Remove(filepath.Join(dir, "tf/deleted")))
	})

	dir := t.TempDir()
	must(t, workspace.RestoreWritten(kept, dir))
	must(t, os.RemoveAll(filepath.Join(dir, ".git")))
	if got := slices.Sorted(maps.Keys(snapshot(t, dir))); !slices.Equal(got, []string{"tf", "tf/builds", "tf/builds/a.zip"}) {
		t.Errorf("got %q", got)
	}
	info, err := os.Stat(filepath.Join(dir, "tf/builds/a.zip"))
	must(t, err)
	if !info.ModTime().Equal(built) || info.Mode() != 0o600 {
		t.Errorf("the zip is %v, of %v", info.Mode(), info.ModTime())
	}
}
