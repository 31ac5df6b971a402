package policy

import (
	"encoding/json"
	"testing"
)

func TestTheDigestSurvivesStorageAndNothingElse(t *testing.T) {
	saved := SavedHashes{Plan: "plan", Workspace: "workspace"}
	run := &Run{
		Commit: "a0f2a5d", Plan: &Plan{Changes: []Change{}}, Guardrails: []Guardrail{},
		Preview: &Preview{Error: "caf\xe9", Changed: []Task{{Name: "Render", Hosts: []string{"web1"}}}},
	}
	digest := run.DigestOf(saved, "settings")
	text, err := json.Marshal(run)
	var stored Run
	if err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatal(err)
	}
	if stored.DigestOf(saved, "settings") != digest {
		t.Fatal("storing a run changed its digest")
	}
	others := []string{
		stored.DigestOf(SavedHashes{Plan: "other", Workspace: "workspace"}, "settings"),
		stored.DigestOf(SavedHashes{Plan: "plan", Workspace: "other"}, "settings"),
		stored.DigestOf(saved, "other"),
	}
	stored.Preview.Changed[0].Hosts[0] = "web2"
	others = append(others, stored.DigestOf(saved, "settings"))
	run.Commit = "3de296d"
	for i, other := range append(others, run.DigestOf(saved, "settings")) {
		if other == digest {
			t.Errorf("change %d left the digest as it was", i)
		}
	}
}
