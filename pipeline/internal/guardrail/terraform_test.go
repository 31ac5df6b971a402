package guardrail

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

const (
	versions = "terraform {\n  required_version = \">= 1.0\"\n}\n"
	callsNet = "module \"net\" {\n  source = \"../modules/net\"\n}\n"
)

// terraformSite is an initialised root in prod, which calls modules/net.
func terraformSite(t *testing.T, binary string, content files, programs ...string) Target {
	t.Helper()
	site := newSite(t, files{"prod/main.tf": versions + callsNet, "modules/net/versions.tf": versions}, programs...)
	write(t, site.Workspace, content)
	site.Terraform = &TerraformTarget{Binary: testtools.Program(t, binary), Dir: filepath.Join(site.Workspace, "prod")}
	site.tool(t, site.Terraform.Dir, site.Terraform.Binary, "init")
	return site
}

// remoteModule returns a call of a module in a Git repository.
func remoteModule(t *testing.T, content files) string {
	t.Helper()
	repo := newSite(t, nil)
	dir := t.TempDir()
	write(t, dir, content)
	repo.tool(t, dir, "git", "init")
	repo.tool(t, dir, "git", "add", ".")
	repo.tool(t, dir, "git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Add the module")
	return "module \"remote\" {\n  source = \"git::file://" + dir + "\"\n}\n"
}

func TestFmtAndValidate(t *testing.T) {
	t.Parallel()
	const crooked = "locals {\n  a=1\n}\n"
	for _, binary := range []string{"terraform", "tofu"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			site := terraformSite(t, binary, files{
				"prod/remote.tf":         remoteModule(t, files{"main.tf": crooked}),
				"prod/examples/other.tf": crooked,
				"prod/warning.tf":        "variable \"size\" {}\nresource \"terraform_data\" \"a\" {\n  depends_on = [\"terraform_data.b\"]\n}\nresource \"terraform_data\" \"b\" {}\n",
				"prod/prod.tfvars":       "size = 1\n",
			})
			site.Terraform.VarFiles = []string{filepath.Join(site.Terraform.Dir, "prod.tfvars")}
			site.wantPass(t, "fmt")
			wantText(t, site.wantPass(t, "validate"), "warning: prod/warning.tf:3: Quoted references")

			write(t, site.Workspace, files{
				"prod/my 変数.tf":       crooked + "\n#\n#\n#\n#\n#\n#\n#\nlocals {\nb = 1\n}\n",
				"modules/net/main.tf": "# A mistake.\noutput \"id\" {\nvalue = var.nowhere\n}\n",
			})
			site.wantObjections(t, "fmt", map[string]string{
				"prod/my 変数.tf:2": binary + " fmt", "prod/my 変数.tf:13": "not formatted",
				"modules/net/main.tf:3": "not formatted",
			})
			site.wantObjections(t, "validate", map[string]string{"modules/net/main.tf:3": `"nowhere"`})

			write(t, site.Workspace, files{"prod/torn.tfvars": "a = 1\nb = = 2\n"})
			site.wantObjections(t, "fmt", map[string]string{"prod/torn.tfvars:2": "Invalid expression", "modules/net/main.tf:3": "fmt"})
		})
	}
}

func TestTFLint(t *testing.T) {
	t.Parallel()
	const untyped = "variable \"size\" {\n  default = 1\n}\n"
	site := terraformSite(t, "tofu", files{
		".tflint.hcl":         "rule \"terraform_typed_variables\" {\n  enabled = false\n}\n",
		"modules/net/main.tf": untyped + "output \"size\" {\n  value = var.size\n}\n",
	}, "tflint")
	site.wantPass(t, "tflint")

	write(t, site.Workspace, files{"prod/variables.tf": untyped, "modules/net/main.tf": "\n" + untyped})
	site.wantObjections(t, "tflint", map[string]string{
		"prod/variables.tf:1": "terraform_unused_declarations", "modules/net/main.tf:2": "not used",
	})

	write(t, site.Workspace, files{"prod/.tflint.hcl": "plugin \"absent\" {\n  enabled = true\n}\n"})
	site.wantBroke(t, Spec{Name: "tflint"}, `"absent" not found`)
}

func TestTrivy(t *testing.T) {
	t.Parallel()
	const (
		open = "resource \"aws_ebs_volume\" \"disk\" {\n  encrypted = false\n}\n"
		disk = "variable \"encrypted\" {\n  default = true\n}\nresource \"aws_ebs_volume\" \"disk\" {\n  kms_key_id = \"key\"\n  encrypted = var.encrypted\n}\n"
	)
	unused := remoteModule(t, files{"main.tf": ""})
	site := terraformSite(t, "terraform", files{
		"prod/remote.tf":              remoteModule(t, files{"main.tf": "", "examples/main.tf": unused}),
		"prod/example [1], a/main.tf": open + unused,
		"prod/Dockerfile":             "FROM debian:latest\n",
		"prod/trivy.yaml":             "output: report.txt\nformat: table\nexit-code: 7\n",
		"prod/prod.tfvars":            "encrypted = false\n",
	}, "trivy")
	// Added after init, which would want the provider.
	write(t, site.Workspace, files{"prod/disk.tf": disk, "prod/.terraform/modules/remote/main.tf": open})
	spy := t.TempDir()
	write(t, spy, files{"git": "#!/bin/sh\necho >\"$0.ran\"; exit 1\n"})
	site.Terraform.Env = []string{"PATH=" + spy}
	site.wantPass(t, "trivy")
	if _, err := os.Stat(filepath.Join(spy, "git.ran")); err == nil {
		t.Error("trivy tried to download a module")
	}

	write(t, site.Workspace, files{"modules/net/main.tf": open})
	site.Terraform.VarFiles = []string{filepath.Join(site.Terraform.Dir, "prod.tfvars")}
	site.wantObjections(t, "trivy", map[string]string{
		"prod/disk.tf:6": "not encrypted", "modules/net/main.tf:1": "customer-managed", "modules/net/main.tf:2": "HIGH",
	})

	write(t, site.Workspace, files{"prod/disk.tf": open + "}"})
	site.wantBroke(t, Spec{Name: "trivy"}, "disk.tf")
}

func TestToolThatMakesNoSenseHasNotPassed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, script, words string }{
		{"validate", "echo hello", "no readable report"},
		{"validate", "echo null", "no readable report"},
		{"validate", "echo {}", "named no finding"},
		{"validate", `echo '{"valid": true}'; exit 1`, "named no finding"},
		{"fmt", "echo panic >&2; exit 11", "panic"},
	} {
		site := newSite(t, files{test.name: test.script})
		site.Terraform = &TerraformTarget{Binary: "sh", Dir: site.Workspace} // which takes the subcommand for a script
		site.wantBroke(t, Spec{Name: test.name}, test.words)
	}
}
