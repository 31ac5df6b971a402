package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// leavesFootprint is a task that adds a dot to $HOST/footprints whenever the playbook runs, in check mode too.
const leavesFootprint = `    - name: Leave a footprint
      ansible.builtin.raw: printf . >> "$HOST/footprints"
      check_mode: false
      changed_when: false
`

func TestARunCoversTheToolsWhosePathsChanged(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodBothNoRecheck)

	// Terraform alone changed. The playbook follows it all the same, and mends the host.
	w.editByHand("web1-motd", "defaced")
	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "+0 ~1 -0", "Write motd (web1)")
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "defaced")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.onHost("web1-motd", "hello")

	// A comment needs nothing. It is settled, and yet stays in the range.
	applied := w.repo.Head()
	w.merge(lee, "Explain the app", files{"terraform/main.tf": "# The shop.\n" + resource("app", "v2")})
	w.next("prod", policy.Unneeded)

	// So Ansible alone changed. Terraform does not follow, and a hotfix to its resource stays.
	w.terraformByHand(resource("app", "hotfix"))
	head := w.merge(mika, "Greet warmly", files{"ansible/site.yml": play(writes("motd", "welcome"))})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write motd (web1)", "Explain the app (lee)", policy.Short(applied)+" → "+policy.Short(head))
	w.omits(card.Plain(), "Terraform")
	w.apply(noor, card)
	w.threadReads(card, "The playbook was applied in full.")
	w.inState("prod", "app", "hotfix")
	w.onHost("web1-motd", "welcome")

	// Neither changed, and then both.
	w.noticed(w.merge(sam, "Reword the README", files{"README.md": "Our infrastructure\n"}))
	w.merge(mika, "Release v3", files{"terraform/main.tf": resource("app", "v3"), "ansible/site.yml": play(writes("motd", "v3 is out"))})
	card = w.rightAfter(card)
	w.says(card.Plain(), "+0 ~1 -0", "Write motd (web1)")
	w.omits(card.Plain(), "Reword the README")
	w.apply(sam, card)
	w.inState("prod", "app", "v3")
	w.onHost("web1-motd", "v3 is out")
}

func TestAnsibleIsNotAppliedAfterTerraformFails(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": `resource "terraform_data" "app" { input = var.undeclared }`,
		"ansible/site.yml":  play(leavesFootprint + writes("motd", "hello")),
	}))
	w.serve(prodBoth)
	card := w.next("prod", policy.Failed)
	w.says(card.Plain(), "Something broke (Terraform)", "The plan failed.", "undeclared input variable", "Nothing was applied.", "Merge a fix")
	w.offersJust(card, "Plan again")
	w.inState("prod", "app", "")
	w.onHost("footprints", "")

	w.merge(mika, "Mend the plan", files{"terraform/main.tf": provisioned("app", "echo out of quota; exit 1")})
	card = w.next("prod", policy.Waiting)
	w.onHost("footprints", ".")
	w.click(noor, card, "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "Something broke (Terraform)", "out of quota", "Terraform may be partly applied. Ansible did not run.")
	w.onHost("footprints", "..") // the recheck's too
	w.onHost("web1-motd", "")
}

func TestARevertGetsACardAfterTerraformSucceedsAndAnsibleFails(t *testing.T) {
	testtools.Slow(t)
	const failsForReal = `    - name: Migrate
      ansible.builtin.raw: echo the table is locked; exit 1
`
	w := newWorld(t, sample)
	w.adoptSample(prodBoth)
	w.merge(mika, "Release v2", files{
		"terraform/main.tf": resource("app", "v2"),
		"ansible/site.yml":  play(writes("motd", "v2 is out") + failsForReal + writes("migrated", "yes")),
	})
	failed := w.next("prod", policy.Waiting)
	w.click(noor, failed, "Approve")
	failed = w.becomes(failed, policy.Failed)
	w.says(failed.Plain(), "Something broke (Ansible)", "Migrate", "Terraform was applied in full. Ansible may be partly applied.", "Nothing is retried.")
	w.inState("prod", "app", "v2")
	w.onHost("web1-motd", "v2 is out")
	w.onHost("web1-migrated", "")

	// The branch is now just as it was when last applied, but the infrastructure is not.
	w.merge(mika, "Revert v2", sample)
	card := w.rightAfter(failed)
	w.says(card.Plain(), "The last apply did not finish.", "Release v2", "Revert v2", "+0 ~1 -0", "Write motd (web1)")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
	w.says(w.threadReads(failed, "The playbook failed."), "the table is locked")
}

func TestAPartAppliedEnvironmentIsNeverUnneeded(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.merge(mika, "Add a queue", files{"terraform/queue.tf": provisioned("queue", "exit 1")})
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	card = w.becomes(card, policy.Failed)

	w.terraformByHand(resource("app", "v1") + resource("queue", "v1"))
	w.click(mika, card, "Plan again")
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "no changes", "The last apply did not finish.")
	w.apply(noor, card)
	w.inState("prod", "queue", "v1")

	w.merge(mika, "Explain the app", files{"terraform/main.tf": "# The shop.\n" + resource("app", "v1")})
	w.next("prod", policy.Unneeded)
}
