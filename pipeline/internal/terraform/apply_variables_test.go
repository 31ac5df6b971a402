package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

func TestAVariableForTheApplyMustBeEphemeral(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"main.tf": `variable "plain" {}
variable "off" { ephemeral = false }
variable "on" { ephemeral = true }
variable "unplanned" { ephemeral = true }
variable "overridden" { ephemeral = true }`,
		"a_override.tf": `variable "overridden" { ephemeral = false }`,
		"more.tf.json":  `{"variable": {"json": {"ephemeral": true}}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := Root{Binary: "terraform", Dir: dir, Runner: proc.Runner{Env: []string{"TF_VAR_on=a", "TF_VAR_json=a", "TF_VAR_plain=a"}}}
	for name, want := range map[string]string{
		"TF_VAR_plain": "ephemeral = true", "TF_VAR_off": "ephemeral = true", "TF_VAR_overridden": "ephemeral = true",
		"TF_VAR_unplanned": "for the preview too", "TF_VAR_on": "<nil>", "TF_VAR_json": "<nil>", "TF_VAR_absent": "<nil>", "plain": "<nil>",
	} {
		if got := fmt.Sprint(root.CheckApplyVariables([]string{name})); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %q", name, got, want)
		}
	}
	root.Binary = "tofu"
	if err := root.CheckApplyVariables([]string{"TF_VAR_unplanned"}); err != nil {
		t.Errorf("OpenTofu takes it: %v", err)
	}
}
