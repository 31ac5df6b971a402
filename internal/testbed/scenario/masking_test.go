package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

const namedSecrets = `
variable "db_password" {}
variable "password" { default = "destroyed" }
variable "parameters" {
  sensitive = true
  default   = ["orders", "0.0.0.0/0", "5432", "terraform_data"]
}
resource "terraform_data" "orders" {
  input = { api_token = "canary-literal", note = "uses ${var.db_password}", cidr_blocks = ["0.0.0.0/0"], port = 5432, token_ttl = 3600 }
}
resource "terraform_data" "keyed" {
  for_each = toset([var.db_password, "orders"])
}
resource "terraform_data" "late" {
  input = { session_token = "canary-${terraform_data.orders.id}" }
  provisioner "local-exec" { command = "echo said ${self.input.session_token} ${var.db_password} canary-literal" }
}
`

func TestNamedSecretsAreMaskedAndEvidenceIsNot(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/named.tf": namedSecrets}))
	w.putOnHost("secret.tfvars", `db_password = "hunter2"`)
	w.serve("\n  prod:\n    approvers: [mika, noor, sam]\n    terraform: {dir: terraform, var_files: [\"$HOST/secret.tfvars\"]}\n")
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), `terraform_data.keyed["orders"]`, `terraform_data.keyed["***`)
	w.threadReads(card, `terraform_data.keyed["orders"] will be created`, "terraform_data.orders will be created",
		`= "***"`, `"0.0.0.0/0"`, `"uses ***"`, "= 5432", "= 3600")
	w.threadReads(w.apply(noor, card), "terraform_data.orders: Creation complete", "said *** *** ***", "Applied.")
	w.says(w.readIfThere(w.stateFile("prod")), "hunter2", "canary-literal")

	w.merge(mika, "Remove it all", files{"terraform/named.tf": "variable \"db_password\" {}\nvariable \"password\" { default = \"destroyed\" }\n"})
	w.threadReads(w.next("prod", policy.Waiting), "terraform_data.orders will be destroyed")
	w.keepsSecret("hunter2", "canary-")
}
