package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestAUnitsFailedApplyIsNeitherRepeatedNorForgiven(t *testing.T) {
	testtools.Program(t, "terragrunt")
	w := newWorld(t, sample.with(files{"terraform/terragrunt.hcl": `
errors {
  retry "all" {
    retryable_errors   = [".*"]
    max_attempts       = 3
    sleep_interval_sec = 0
  }
  ignore "all" { ignorable_errors = [".*"] }
}
`}))
	w.deploy(prodTerraform)
	w.checkFinds(policy.Clean, func() { w.slash(noor, "drift prod") })

	w.merge(mika, "Fail", files{"terraform/fail.tf": `resource "terraform_data" "fails" {
  provisioner "local-exec" { command = "printf tried >>$HOST/tries; false" }
}
`})
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "The apply failed", "local-exec")
	w.onHost("tries", "tried")
}
