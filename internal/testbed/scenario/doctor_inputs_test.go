package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
)

func TestDoctorFindsWhatAPlanWouldLack(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": `resource "aws_sqs_queue" "jobs" {}
variable "size" {}
variable "zone" {}
variable "region" {}
variable "tags" { default = null }
`,
		"terraform/a.auto.tfvars": "region = \"eu\"\n",
		"terraform/full.tfvars":   "size = 1\n",
		"old/main.tf":             backend("old"),
		"old/.tool-versions":      "terraform 0.12.31\n",
	}))
	w.configureForDoctor(stage.Settings{Environments: `
  bare: {approvers: [noor], env: {HOME: $HOST}, terraform: {dir: terraform}}
  old: {approvers: [noor], terraform: {dir: old}}
  full:
    approvers: [noor]
    env: {HOME: $HOST, TF_VAR_zone: a, AWS_ACCESS_KEY_ID: reader}
    terraform: {dir: terraform, var_files: [full.tfvars], backend_config: {path: $STATE/full}}
`})
	w.doctor(1, nil).says(
		"FAIL secrets bare: required variables have no value (size, zone)",
		"secrets bare: it has no AWS credentials",
		"FAIL tools old: …old/.tool-versions pins 0.12.31",
	).andNo("FAIL")
}
