package scenario

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestWhatAFailedApplyWroteComesBackAndItsCodeIsHeld(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/write.tf": `resource "terraform_data" "write" {
  provisioner "local-exec" { command = "printf db.internal > address; exit 1" }
}`}))
	w.serve(prodTerraform + "    pull_requests: {enabled: true}\n")
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Failed)

	head := w.merge(mika, "Use the address", files{
		"terraform/write.tf": `resource "terraform_data" "write" {
  provisioner "local-exec" { command = "cp probe.txt probe.tf && git rev-parse HEAD > $HOST/head" }
}
resource "terraform_data" "address" { input = file("address") }`,
		"terraform/probe.txt": `data "external" "probe" { program = ["touch", "$HOST/ran", "hunter2"] }`,
	})
	card = w.next("prod", policy.Waiting)
	w.click(noor, card, "Allow destroy", "prod", "It is tainted")
	w.apply(noor, w.reads(card, "allowed the destroy"))
	w.inState("prod", "address", "db.internal")
	w.onHost("head", head+"\n")

	pull := w.openPull(lee, "Read the address", files{"terraform/peek.tf": `output "peek" { value = file("address") }`})
	w.commentReads(pull, "The plan failed", "no file exists")

	w.merge(mika, "Go on", files{"terraform/main.tf": resource("app", "v2")})
	held := w.next("prod", policy.Held).Plain()
	w.says(held, "probe.tf", "a file that an apply wrote")
	w.omits(held, "hunter2")
	w.onHost("ran", "")
}

func TestAPlaybookFindsWhatTerraformWroteEarlierAndNothingDrifts(t *testing.T) {
	testtools.Slow(t)
	const task = `    - ansible.builtin.template: {src: app.j2, dest: "$HOST/%s", mode: "0644"}` + "\n"
	w := newWorld(t, sample.with(files{
		"terraform/vars.tf": "resource \"local_file\" \"vars\" {\n  filename = \"../ansible/group_vars/all.yml\"\n  content = \"db: db.internal\"\n}\n",
		"ansible/app.j2":    "{{ db | default('localhost') }} {{ template_mtime }}\n",
		"ansible/site.yml":  play(fmt.Sprintf(task, "first")),
	}))
	w.deploy(prodBothNoRecheck + "    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}\n" + driftRules(""))
	w.merge(mika, "Write another", files{"ansible/site.yml": play(fmt.Sprintf(task+task, "first", "second"))})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.says(w.readIfThere(w.hostFile("second")), "db.internal")
	w.nextHourFinds(policy.Clean)
}
