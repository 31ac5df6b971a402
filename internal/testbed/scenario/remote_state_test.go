package scenario

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAReaderOfAStateFollowsItsOutputsWithoutAfter(t *testing.T) {
	network := func(subnet string) files {
		return files{"network/main.tf": backend("network") + fmt.Sprintf("output \"subnet\" { value = %q }\n", subnet)}
	}
	w := newWorld(t, network("subnet-a").with(files{"app/main.tf": backend("app") + `
variable "stack" { default = "network" }
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "$STATE/${var.stack}.tfstate" }
}
resource "terraform_data" "server" {
  input = data.terraform_remote_state.network.outputs.subnet
}
`}))
	w.serve(`
  network: {approvers: [noor], terraform: {dir: network}}
  app: {approvers: [noor], terraform: {dir: app}}
`)
	w.says(w.next("app", policy.Failed).Plain(), "waits its turn")
	w.apply(noor, w.next("network", policy.Waiting))
	w.apply(noor, w.next("app", policy.Waiting))

	w.merge(mika, "Move", network("subnet-b"))
	w.apply(noor, w.next("network", policy.Waiting))
	w.apply(noor, w.next("app", policy.Waiting))
	w.inState("app", "server", "subnet-b")
}
