package watch_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/watch"
)

func TestAUnitWatchesWhatItReads(t *testing.T) {
	set := resolve(t, commit(t, files{
		"live/root.hcl":       `locals { stage = read_terragrunt_config(find_in_parent_folders("stage.hcl")) }`,
		"live/prod/stage.hcl": `locals { tags = file("${get_repo_root()}/data/tags.json") }`,
		"live/prod/app/terragrunt.hcl": `
include "root" { path = find_in_parent_folders("root.hcl") }
include "common" { path = "${dirname(find_in_parent_folders("root.hcl"))}/_common/app.hcl" }
terraform { source = "${include.common.locals.modules}//app" }
dependency "vpc" { config_path = "../vpc" }
`,
		"live/_common/app.hcl":         `locals { modules = "${get_repo_root()}/modules" }`,
		"live/prod/vpc/terragrunt.hcl": `terraform { source = "../../../modules//vpc" }`,
		"live/prod/db/terragrunt.hcl":  "",
		"modules/app/main.tf":          module("../labels"),
		"modules/labels/main.tf":       "",
		"modules/vpc/main.tf":          "",
		"modules/db/main.tf":           "",
		"data/tags.json":               "{}",
	}), watch.Spec{TerraformDir: "live/prod/app"})
	if len(set.Missing) > 0 {
		t.Errorf("missing %v", set.Missing)
	}
	if !slices.Equal(set.Dependencies, []string{"live/prod/vpc"}) {
		t.Errorf("it depends on %v", set.Dependencies)
	}
	for name, want := range map[string]bool{
		"live/root.hcl": true, "live/prod/root.hcl": true, "live/prod/stage.hcl": true, "live/_common/app.hcl": true, "data/tags.json": true,
		"modules/app/main.tf": true, "modules/labels/main.tf": true, "live/prod/vpc/terragrunt.hcl": true, "modules/vpc/main.tf": true,
		"live/prod/db/terragrunt.hcl": false, "modules/db/main.tf": false, "README.md": false,
	} {
		if set.Contains(name) != want {
			t.Errorf("%s: watched is not %v", name, want)
		}
	}
}

func TestADependencyCountsInAFileThatTheUnitOnlyReads(t *testing.T) {
	set := resolve(t, commit(t, files{
		"live/common.hcl":         `dependency "vpc" { config_path = "vpc" }`,
		"live/app/terragrunt.hcl": `locals { common = read_terragrunt_config(find_in_parent_folders("common.hcl")) }`,
		"live/vpc/terragrunt.hcl": "",
	}), watch.Spec{TerraformDir: "live/app"})
	if !slices.Equal(set.Dependencies, []string{"live/vpc"}) || !set.Contains("live/vpc/terragrunt.hcl") {
		t.Errorf("it depends on %v", set.Dependencies)
	}
}

func TestAStackOrAUnitInJSONIsUnsupportedAndNotMissing(t *testing.T) {
	tree := commit(t, files{
		"prod/terragrunt.stack.hcl": "", "prod/.terragrunt-stack/committed/terragrunt.hcl": "",
		"json/terragrunt.hcl.json": "{}", "json/main.tf": "",
	})
	for dir, want := range map[string]string{
		"prod": "prod/terragrunt.stack.hcl", "prod/.terragrunt-stack/vpc": "prod/terragrunt.stack.hcl",
		"prod/.terragrunt-stack/committed": "", "json": "json/terragrunt.hcl.json",
	} {
		if set := resolve(t, tree, watch.Spec{TerraformDir: dir}); set.Unsupported != want || len(set.Missing) > 0 {
			t.Errorf("%s: %q is unsupported, and %v missing", dir, set.Unsupported, set.Missing)
		}
	}
}

func TestWhatAUnitGivesItsModule(t *testing.T) {
	unit, err := watch.ReadUnit(commit(t, files{
		"common.hcl": `
generate = { tags = { path = "tags.auto.tfvars", contents = "tags = {}" } }
remote_state {
  backend = "s3"
  config  = { access_key = get_env("KEY"), region = get_env("REGION", "eu") }
}`,
		"app/terragrunt.hcl": `
locals { common = read_terragrunt_config("../common.hcl") }
generate     = local.common.generate
remote_state = local.common.remote_state
terraform {
  source = "${get_repo_root()}/modules//app"
  extra_arguments "files" {
    optional_var_files = ["${get_repo_root()}/zone.tfvars", "absent.tfvars"]
    env_vars           = { AWS_CONFIG_FILE = "config" }
  }
}
inputs = merge(yamldecode(file("inputs.yml")), { size = dependency.db.outputs.size })`,
		"app/inputs.yml": "name: app\n", "zone.tfvars": `zone = "a"`,
	}), watch.Spec{TerraformDir: "app"})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(unit.Env)
	backend, kind := unit.Generated.Backend()
	switch {
	case !slices.Equal(unit.Env, []string{"AWS_CONFIG_FILE", "TF_VAR_name", "TF_VAR_size", "TF_VAR_tags", "TF_VAR_zone"}), unit.Unread != "":
		t.Errorf("it sets %v, and maybe more by %q", unit.Env, unit.Unread)
	case unit.Source != "modules/app", !slices.Equal(unit.Wanted, []string{"KEY"}):
		t.Errorf("its source is %q, and it wants %v", unit.Source, unit.Wanted)
	case kind != "s3" || backend.Argument("access_key") == nil:
		t.Errorf("its backend is %q: %v", kind, backend)
	}
}

func TestAVariableOfTheSettingsNarrowsWhatGetEnvMayName(t *testing.T) {
	tree := commit(t, files{
		"app/terragrunt.hcl": `inputs = jsondecode(read_tfvars_file("../vars/${get_env("STAGE")}.tfvars"))`,
		"vars/dev.tfvars":    "", "vars/prod.tfvars": "",
	})
	known := resolve(t, tree, watch.Spec{TerraformDir: "app", Env: map[string]string{"STAGE": "dev"}})
	if !known.Contains("vars/dev.tfvars") || known.Contains("vars/prod.tfvars") {
		t.Errorf("with the variable, it watches %v", known.Explain())
	}
	if secret := resolve(t, tree, watch.Spec{TerraformDir: "app", Secrets: []string{"STAGE"}}); !secret.Contains("vars/prod.tfvars") {
		t.Errorf("without it, it watches %v", secret.Explain())
	}
}
