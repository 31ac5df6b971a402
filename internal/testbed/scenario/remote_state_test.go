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
	const environments = `
  app: {approvers: [mika, noor], terraform: {dir: app}}
  network:
    approvers: [noor]
    terraform: {dir: network}
`
	w.serve(environments)
	early := w.reads(w.next("app", policy.Failed), "app · waiting its turn", "Waiting for network")
	w.omits(early.Plain(), "Stopped", "Error")
	w.apply(noor, w.next("network", policy.Waiting))
	w.next("app", policy.Waiting)
	w.reads(early, "waited its turn")

	w.merge(sam, "Add an output, and use it", files{
		"network/zone.tf": `output "zone" { value = "a" }`,
		"app/zone.tf":     `resource "terraform_data" "zone" { input = data.terraform_remote_state.network.outputs.zone }`,
	})
	w.says(w.next("app", policy.Failed).Plain(), "waiting its turn", "Waiting for network", `attribute named "zone"`)
	w.apply(noor, w.next("network", policy.Waiting))
	w.apply(noor, w.next("app", policy.Waiting))

	// The output changes although the run fails.
	w.must(w.Stop())
	w.merge(mika, "Move", network("subnet-b").with(files{
		"ansible/hosts.ini": localHosts("web1"), "ansible/site.yml": play(writes("motd", "hello") + "    - ansible.builtin.raw: exit 1\n"),
	}))
	w.serve(environments + "    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}\n")
	card := w.next("network", policy.Waiting)
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Failed)
	card = w.next("app", policy.Waiting)
	w.refused(mika, card, "Approve", "second person")
	w.apply(noor, card)
	w.inState("app", "server", "subnet-b")
}
