package terraform

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

func TestSecretsAreLearntFromTheSources(t *testing.T) {
	t.Parallel()
	r := Root{Dir: t.TempDir(), Mask: mask.New()}
	r.VarFiles = []string{filepath.Join(r.Dir, "prod.tfvars")}
	r.Runner.Env = []string{"TF_VAR_hidden=CANARY-env"}
	for name, content := range map[string]string{
		"main.tf": `
variable "db_password" { default = "CANARY-default" }
variable "hidden" { sensitive = true }
variable "login" { ephemeral = true }
variable "user" { default = "plain" }
locals {
  app = { api_token = "CANARY-local", user = var.user, none = null }
}
provider "a" { secret_key = "CANARY-provider" }
resource "terraform_data" "keyed" { for_each = toset([var.db_password]) }`,
		"prod.tfvars":                     "\ufeffdb_password = \"swordfish\"\r\nlogin = { with = \"CANARY-ephemeral\" }\r\n",
		"a.auto.tfvars.json":              `{"db_password": "CANARY-auto"}`,
		"db/main.tf.json":                 `{"locals": {"password": "CANARY-module"}}`,
		".terraform/modules/modules.json": `{"Modules": [{"Dir": "."}, {"Dir": "db"}]}`,
	} {
		path := filepath.Join(r.Dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	}
	r.learnSources()
	for name := range strings.FieldsSeq("default env local provider ephemeral auto module") {
		if got := r.Mask.String("plain CANARY-" + name); got != "plain ***" {
			t.Errorf("got %q", got)
		}
	}

	r.learnRetiredKeys(policy.Plan{Changes: []policy.Change{
		{Address: `terraform_data.keyed["swordfish"]`, Actions: []string{"create"}},
		{Address: `terraform_data.keyed["old-hunter2"]`, Actions: []string{"delete"}},
		{Address: `terraform_data.other["worker01"]`, Actions: []string{"delete"}},
	}})
	for key, want := range map[string]bool{"swordfish": true, "old-hunter2": true, "worker01": false} {
		if r.Mask.HidesKey(key) != want {
			t.Errorf("%s: want %t", key, want)
		}
	}
}

func TestABrokenSourceDoesNotKeepTheOthersSecrets(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "sound.tf"), []byte(`locals { password = "CANARY" }`), 0o600))
	seeds := []string{
		"resource \"a_b\" \"c\" {\n  for_each = toset([var.token, var[\"a\"]])\n  token = { (k) = \"a${1}%{ if b }c%{ endif }\", n = 1e9 }\n}\n",
		`{"variable": {"token": {"default": ["a", null, 1.5], "sensitive": true}}}`,
	}
	for text := range testtools.Mutants(300, seeds...) {
		for _, name := range []string{"a.tf", "a.tf.json", "a.auto.tfvars", "a.auto.tfvars.json"} {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		r := Root{Dir: dir, Mask: mask.New()}
		r.learnSources()
		if got := r.Mask.String("CANARY"); got != "***" {
			t.Fatalf("beside %q, got %q", text, got)
		}
	}
}
