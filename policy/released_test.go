package policy_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/plangate/plangate/policy"
)

// releasedRun is as the first release stored it, with every field that it hashed.
func releasedRun(t *testing.T) *policy.Run {
	t.Helper()
	text, err := os.ReadFile("testdata/released-run.json")
	must(t, err)
	var run policy.Run
	must(t, json.Unmarshal(text, &run))
	return &run
}

// The values are in users' databases and buttons, so they never change.
func TestReleasedRunKeepsItsHashes(t *testing.T) {
	run := releasedRun(t)
	if got := run.Shown(); got != "f4aaf43409d3598496402b6f2b3966d4063bf17bde3243bb5b7c881c4730ef29" {
		t.Errorf("shown = %s", got)
	}
	if got := run.DigestOf(policy.SavedHashes{Plan: "p1a4", Workspace: "304c"}, run.Settings); got != "9255068cb49e9b804aa472ac248aa588051193f3e570d3402cc148b58eec5fd6" {
		t.Errorf("digest = %s", got)
	}
}
