package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestDoctorFindsWhatAPlanWouldLack(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": `resource "aws_sqs_queue" "jobs" {}
variable "size" {}
variable "zone" {}
variable "region" {}
variable "tags" { default = null }
`,
		"terraform/a.auto.tfvars":    "region = \"eu\"\n",
		"terraform/full.tfvars":      "size = 1\n",
		"stack/terragrunt.stack.hcl": "",
		"old/main.tf":                backend("old"),
		"old/.tool-versions":         "terraform 0.12.31\n",
	}))
	w.configureForDoctor(stage.Settings{Environments: `
  bare: {approvers: [noor], env: {HOME: $HOST}, terraform: {dir: terraform}}
  old: {approvers: [noor], terraform: {dir: old}}
  stack: {approvers: [noor], terraform: {dir: stack}}
  full:
    approvers: [noor]
    env: {HOME: $HOST, TF_VAR_zone: a, AWS_ACCESS_KEY_ID: reader}
    terraform: {dir: terraform, var_files: [full.tfvars], backend_config: {path: $STATE/full}}
`})
	w.doctor(1, nil).says(
		"FAIL secrets bare: required variables have no value (size, zone)",
		"secrets bare: it has no AWS credentials",
		"FAIL files stack: stack/terragrunt.stack.hcl is a Terragrunt stack",
		"FAIL tools old: …old/.tool-versions pins 0.12.31",
	).andNo("FAIL")
}

func TestDoctorFindsWhatAUnitWouldLack(t *testing.T) {
	testtools.Program(t, "terragrunt")
	const unit = `include "root" { path = find_in_parent_folders("root.hcl") }` + "\n"
	const local = unit + `terraform { source = "../modules//app" }` + "\n"
	w := newWorld(t, files{
		"root.hcl": `
generate "provider" {
  path     = "provider.tf"
  contents = "provider \"aws\" { region = \"${get_env("REGION")}\" }"
}
inputs = { size = 1 }
`,
		"modules/app/main.tf":   "variable \"size\" {}\nvariable \"zone\" {}\n",
		"bare/terragrunt.hcl":   local,
		"full/terragrunt.hcl":   local,
		"full/terraform.tfvars": "zone = \"a\"\n",
		"run/terragrunt.hcl":    local + `inputs = jsondecode(run_cmd("touch", "$HOST/ran"))`,
		"far/terragrunt.hcl":    unit + `terraform { source = "tfr:///acme/app/aws" }`,
	})
	w.configureForDoctor(stage.Settings{Environments: `
  bare: {approvers: [noor], env: {HOME: $HOST}, terraform: {dir: bare}}
  full: {approvers: [noor], env: {REGION: eu, AWS_ACCESS_KEY_ID: reader}, terraform: {dir: full}}
  run: {approvers: [noor], env: {REGION: eu, AWS_ACCESS_KEY_ID: reader}, terraform: {dir: run}}
  far: {approvers: [noor], env: {REGION: eu, AWS_ACCESS_KEY_ID: reader}, terraform: {dir: far}}
`})
	w.doctor(1, nil).says(
		"FAIL secrets bare: required variables have no value (zone)",
		"secrets bare: it has no AWS credentials",
		"secrets bare: get_env reads variables that are not set (REGION)",
		"secrets run: required variables (zone): not checked",
		"secrets far: the variables and providers of the unit's source: not checked",
	).andNo("FAIL")
	w.onHost("ran", "")
}
