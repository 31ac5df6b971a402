package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const (
	prodScripted = prodTerraform + "    ansible: {dir: ansible, inventory: inventory.sh}\n"
	prodPlaybook = `
  prod:
    approvers: [mika, noor, sam]
    ansible: {dir: ansible, inventory: hosts.ini}
`
)

// inventoryScript runs some shell, which may set $hosts to a JSON list, and prints those as the group web.
func inventoryScript(shell string) string {
	return "#!/bin/sh\nset -e\nhosts='[\"web1\"]'\n" + shell + `
cat <<END
{"_meta": {"hostvars": {}}, "web": {"hosts": $hosts, "vars": {
  "ansible_connection": "local", "ansible_pipelining": true, "ansible_python_interpreter": "{{ ansible_playbook_python }}"}}}
END
`
}

func TestAFailingInventoryScriptIsNeverGreen(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/inventory.sh": inventoryScript("echo 'the CMDB is down' >&2; exit 1")}))
	w.serve(prodScripted)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Held: Ansible's preview failed", "the CMDB is down")
	w.omits(card.Plain(), "no change predicted")
	w.refused(noor, card, "Approve", "Waive lifts this hold")
	w.inState("prod", "app", "")

	// The plan might have been the repair. It is not, and the result says so.
	w.click(noor, card, "Waive", "It should be back by then")
	w.click(noor, w.reads(card, "noor waived the hold"), "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "Something broke (Ansible)", "the CMDB is down", "Terraform was applied in full.")
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "")
}

func TestAnEmptyGroupIsNeverGreen(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{"ansible/hosts.ini": "[web]\n[db]\ndb1 ansible_connection=local\n"}))
	w.serve(prodPlaybook)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Held: Ansible's preview reached no host")
	w.omits(card.Plain(), "no change predicted")
	w.refused(noor, card, "Approve", "Waive lifts this hold")

	w.click(noor, card, "Waive", "The hosts may have come up since")
	w.click(noor, w.reads(card, "noor waived the hold"), "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "The playbook reached no host.")
	w.onHost("db1-motd", "")

	w.merge(mika, "Add web1", files{"ansible/hosts.ini": localHosts("web1")})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.onHost("web1-motd", "hello")
}

func TestAFirstDeploymentWhoseHostsComeFromAnOutput(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/fleet.tf":         resource("fleet", "web1") + "output \"web\" {\n  value = { (terraform_data.fleet.output) = {} }\n}\n",
		"ansible/group_vars/web.yml": `{ansible_connection: local, ansible_pipelining: true, ansible_python_interpreter: "{{ ansible_playbook_python }}"}`,
	}))
	w.serve(prodTerraform + "    ansible: {dir: ansible, inventory_from_output: web}\n")
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Not previewed: the whole playbook")
	w.omits(card.Plain(), "Held", "Waive")
	w.apply(noor, card)
	w.onHost("web1-motd", "hello")
}
