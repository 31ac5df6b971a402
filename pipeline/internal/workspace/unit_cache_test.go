package workspace_test

import (
	"bytes"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/workspace"
)

func TestOnlyWhatAnApplyAddedToAUnitsCacheComesBack(t *testing.T) {
	const cache = "app/.terragrunt-cache/x/"
	first := t.TempDir()
	must(t, workspace.RestoreWritten(nil, first))
	put(t, first, cache+"copied.sh", 0o644)
	must(t, workspace.RestoreInUnit(nil, first, "app"))
	baseline, err := workspace.TakeBaseline(first)
	must(t, err)
	comesBack := map[string]bool{
		cache + "builds/app.zip": true, cache + "copied.sh": false, cache + "new.tf": false, cache + ".terraform/state": false,
		"vpc/.terragrunt-cache/x/other": false,
	}
	for name := range comesBack {
		put(t, first, name, 0o644)
	}
	written, err := workspace.WrittenSince(baseline, first, nil)
	must(t, err)
	var kept bytes.Buffer
	must(t, written.Pack(&kept))

	next := t.TempDir()
	must(t, workspace.RestoreWritten(bytes.NewReader(kept.Bytes()), next))
	wantGone(t, next+"/"+cache) // init starts with none
	must(t, workspace.RestoreInUnit(&kept, next, "app"))
	found := snapshot(t, next)
	for name, want := range comesBack {
		if _, got := found[name]; got != want {
			t.Errorf("%s: comes back is %v", name, got)
		}
	}
}
