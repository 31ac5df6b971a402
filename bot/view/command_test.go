package view

import "testing"

func TestACommandFindsTheEnvironmentThatWasTyped(t *testing.T) {
	environments := []string{"PROD", "Stg", "prd", "stg"}
	for typed, want := range map[string]string{"PROD": "PROD", "prod": "PROD", "Stg": "Stg", "stg": "stg", "*Prd*": "prd"} {
		if c, err := ReadCommand("plan "+typed, environments); err != nil || c.Env != want {
			t.Errorf("plan %s: got %q and %v, want %s", typed, c.Env, err, want)
		}
	}
}
