package scenario

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// servers has a secret for an instance key, and a provisioner that fails for the image "broken".
func servers(image, curve string) files {
	return files{"terraform/servers.tf": fmt.Sprintf(`
locals { password = "CANARY-x7Qp2mZr9" }
resource "terraform_data" "image" {
  for_each         = toset([local.password])
  triggers_replace = %q
}
resource "terraform_data" "server" {
  for_each         = { web1 = "fixed", web2 = terraform_data.image[local.password].id }
  triggers_replace = each.value
  provisioner "local-exec" { command = "test %[1]s != broken # CANARY-x7Qp2mZr9" }
}
resource "tls_private_key" "ssh" {
  algorithm = "ECDSA"
  %s
}
resource "local_file" "licence" {
  filename = "$HOST/licence"
  content  = "paid"
}
output "web" { value = { for name, server in terraform_data.server : name => {} } }
`, image, curve)}
}

func (w *world) stored(id int64) *policy.Run {
	w.t.Helper()
	run, err := w.Server.Pipeline().Store.Run(w.t.Context(), id)
	w.must(err)
	return run
}

func TestARunKeepsWhatExplainsItsPlan(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(servers("debian", `ecdsa_curve = "P224"`)).with(files{
		"ansible/group_vars/web.yml": `{ansible_connection: local, ansible_pipelining: true, ansible_python_interpreter: "{{ ansible_playbook_python }}"}`,
	}))
	w.deploy(prodTerraform + "    ansible: {dir: ansible, inventory_from_output: web}\n    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}\n" + driftRules(""))
	want := func(got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}

	w.merge(mika, "Leave the curve to the provider", servers("debian", ""))
	w.reaches(2, policy.Unneeded)
	want(w.stored(2).Plan.Kept, []policy.KeptValue{{Address: "tls_private_key.ssh", Attribute: "ecdsa_curve", Value: "P224"}})
	w.lastRun["prod"] = 2

	w.must(os.Remove(w.hostFile("licence")))
	w.nextHourFinds(policy.Drifted)
	w.merge(mika, "Change the image", servers("broken", ""))
	card := w.next("prod", policy.Waiting)
	run := w.stored(card.Run)
	const web2 = `terraform_data.server["web2"]`
	licence := run.Plan.Changes[0]
	image := run.Plan.Changes[1]
	server := run.Plan.Changes[2]
	want(licence.UndoesDrift, true)
	want(run.DriftReport, int64(1))
	want(server.CausedBy, image.Address)
	want(server.Loss.Hosts, []string{"web2"})
	want(run.Plan.Provisioners, []policy.Provisioner{{Address: web2, Type: "local-exec", Command: "test broken != broken # ***"}})
	want(len(run.Plan.Kept), 0)
	w.omits(image.Address+w.threadReads(card, "must be replaced"), "Refreshing state", "Saved the plan", "CANARY")

	w.click(noor, card, "Allow destroy", "prod", "A new image")
	w.click(noor, w.reads(card, "noor allowed"), "Approve")
	w.becomes(card, policy.Failed)
	want(w.stored(card.Run).Result.Completion, policy.Completion{
		Finished: []string{licence.Address, image.Address}, Unfinished: []string{web2}, Destroyed: []string{web2},
	})
}
