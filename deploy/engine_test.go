package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// fakeConda installs both engines, since Terragrunt's package brings Terraform whichever was asked for.
const fakeConda = `conda() { echo "$@"; mkdir -p tools/bin; touch tools/bin/tofu tools/bin/terraform tools/bin/terragrunt; }; `

func TestTheImageGetsOneEngineAndTerragrunt(t *testing.T) {
	step := regexp.MustCompile(`(?s)RUN (case .*?)\n\n`).FindStringSubmatch(textOf(t, "docker/Dockerfile"))[1]
	for engine, want := range map[string]struct{ says, programs string }{
		"tofu":      {"conda-forge opentofu=1 terragrunt=3", "terragrunt tofu"},
		"terraform": {"conda-forge terraform=2 terragrunt=3", "terraform terragrunt"},
		"pulumi":    {"ENGINE must be tofu or terraform", ""},
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", fakeConda+strings.ReplaceAll(step, "/opt/", ""))
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), "ENGINE="+engine, "TOFU_VERSION=1", "TERRAFORM_VERSION=2", "TERRAGRUNT_VERSION=3")
		said, err := cmd.CombinedOutput()
		chosen, _ := os.ReadDir(filepath.Join(cmd.Dir, "chosen"))
		var programs []string
		for _, program := range chosen {
			programs = append(programs, program.Name())
		}
		if !strings.Contains(string(said), want.says) || strings.Join(programs, " ") != want.programs || (err == nil) != (want.programs != "") {
			t.Errorf("ENGINE=%s gave %q and %v: %s", engine, programs, err, said)
		}
	}
}
