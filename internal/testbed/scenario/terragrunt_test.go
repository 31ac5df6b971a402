package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestATerragruntTreeOfTwoStages(t *testing.T) {
	testtools.Program(t, "terragrunt")
	const unit = `
include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../modules//app" }
`
	const module = `
variable "release" {}
resource "terraform_data" "app" {
  input = var.release
  provisioner "local-exec" { command = "mkdir builds && printf ${var.release} > builds/first" }
}
resource "terraform_data" "built" { input = try(file("builds/first"), "nothing") }
output "release" { value = var.release }
`
	const stg = unit + `inputs = { release = yamldecode(file(find_in_parent_folders("release.yml"))).name }` + "\n"
	w := newWorld(t, files{
		"live/root.hcl": `
download_dir = "${get_repo_root()}/../downloads"
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "$STATE/${path_relative_to_include()}.tfstate" }
}
`,
		"release.yml":             "name: v1\n",
		"modules/app/main.tf":     module,
		"live/stg/terragrunt.hcl": stg,
		"live/prod/terragrunt.hcl": unit + `
dependency "stg" {
  config_path  = "../stg"
  mock_outputs = { release = "mock" }
}
inputs = { release = "after ${dependency.stg.outputs.release}" }
`,
	})
	w.serve(`
  stg:
    approvers: [mika, noor, sam]
    terraform: {dir: live/stg}
  prod:
    approvers: [mika, noor, sam]
    terraform: {dir: live/prod}
`)
	first := w.next("stg", policy.Waiting)
	w.says(w.next("prod", policy.Failed).Plain(), "prod · waiting its turn", "Waiting for stg")
	w.apply(noor, first)
	w.inState("stg", "app", "v1")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "after v1")

	// A file that stg reads is watched, and what stg would run is held for the unit that depends on it too.
	w.merge(mika, "Release", files{
		"release.yml":             "name: v2\n",
		"live/stg/terragrunt.hcl": stg + `locals { stamp = run_cmd("sh", "-c", "echo ran | tee $HOST/stamp") }` + "\n",
	})
	held := w.next("stg", policy.Held)
	w.says(held.Plain(), "run_cmd", "live/stg/terragrunt.hcl")
	w.says(w.next("prod", policy.Held).Plain(), "run_cmd", "live/stg/terragrunt.hcl")
	w.onHost("stamp", "")
	w.click(noor, held, "Accept", "It only stamps")
	w.apply(noor, w.becomes(held, policy.Waiting))
	w.inState("stg", "app", "v2")
	w.inState("stg", "built", "v1") // which the first apply wrote in Terragrunt's cache
}
