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
