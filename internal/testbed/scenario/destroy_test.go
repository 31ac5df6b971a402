package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// machine is a resource that takes web1's motd with it when it is destroyed, and is blank when it is created.
func machine(name string, arguments ...string) string {
	return fmt.Sprintf(`resource "terraform_data" %q {
  %s
  provisioner "local-exec" { command = "rm -f '$HOST/web1-motd'" }
  provisioner "local-exec" {
    when    = destroy
    command = "rm -f '$HOST/web1-motd'"
  }
}
`, name, strings.Join(arguments, "\n  "))
}

// idInState returns the id of one of prod's resources, or nothing if there is no such resource.
func (w *world) idInState(name string) string {
	for _, r := range w.state("prod").Resources {
		if r.Name == name && len(r.Instances) > 0 {
			return r.Instances[0].Attributes.ID
		}
	}
	return ""
}

func (w *world) hasIDInState(name, want string) {
	w.t.Helper()
	if got := w.idInState(name); got != want {
		w.t.Fatalf("the state has %s with id %q, want %q", name, got, want)
	}
}

func TestEveryKindOfDestroyIsBlockedUntilAllowed(t *testing.T) {
	testtools.Slow(t)
	const createFirst = "lifecycle { create_before_destroy = true }"
	w := newWorld(t, sample.with(files{
		"terraform/spare.tf":   machine("spare", "count = 1"),
		"terraform/db.tf":      machine("db", "triggers_replace = 1"),
		"terraform/proxy.tf":   machine("proxy", "triggers_replace = 1", createFirst),
		"terraform/network.tf": `resource "terraform_data" "network" { triggers_replace = 1 }`,
		"terraform/node.tf":    machine("node", "triggers_replace = terraform_data.network.id"),
	}))
	w.deploy(prodBoth)

	for _, step := range []struct {
		title     string
		change    files
		destroyed []string
		card      []string
		plan      string
	}{
		{
			"Retire the spare", files{"terraform/spare.tf": machine("spare", "count = 0")}, []string{"spare"},
			[]string{"+0 ~0 -1", "delete terraform_data.spare[0]"}, "will be destroyed",
		}, {
			"Rebuild the database", files{"terraform/db.tf": machine("db", "triggers_replace = 2")}, []string{"db"},
			[]string{"+1 ~0 -1", "replace terraform_data.db because triggers_replace changed"}, "-/+ resource",
		}, {
			"Swap the proxy", files{"terraform/proxy.tf": machine("proxy", "triggers_replace = 2", createFirst)}, []string{"proxy"},
			[]string{"+1 ~0 -1", "replace terraform_data.proxy because triggers_replace changed"}, "+/- resource",
		}, {
			"Renumber the network", files{"terraform/network.tf": `resource "terraform_data" "network" { triggers_replace = 2 }`}, []string{"network", "node"},
			[]string{"+2 ~0 -2", "terraform_data.network is replaced because triggers_replace changed, and 1 more with it", "replace terraform_data.node"}, "node must be replaced",
		},
	} {
		before := map[string]string{}
		for _, name := range step.destroyed {
			before[name] = w.idInState(name)
		}
		w.merge(mika, step.title, step.change)
		card := w.next("prod", policy.Waiting)
		w.says(card.Plain(), append(step.card, fmt.Sprint("Blocked: ", len(before)), fmt.Sprint(len(before), " to destroy"))...)
		w.offersJust(card, "Allow destroy", "Approve", "Discard")
		w.threadReads(card, step.plan)
		w.refused(noor, card, "Approve", "That takes Allow destroy first")
		w.refused(mika, card, "Allow destroy", "You are an author")

		// Allowing is not approving, and the refused approval was not kept for later.
		w.click(noor, card, "Allow destroy", "prod", "Agreed at stand-up")
		card = w.reads(card, "waiting for approval", "noor allowed the destroy", "Needs 1 approval")
		for name, id := range before {
			w.hasIDInState(name, id)
		}

		w.apply(noor, card)
		for name, id := range before {
			if w.idInState(name) == id {
				t.Fatalf("%s: %s was not destroyed", step.title, name)
			}
		}
		w.threadReads(card, "Agreed at stand-up", "Applied.", "Write motd (web1)")
		w.onHost("web1-motd", "hello")
	}
	w.hasIDInState("spare", "")
}

func TestAllowDestroyWantsTheEnvironmentsNameAndLastsForOneRun(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/queue.tf": resource("queue", "v1")}))
	w.deploy(prodTerraform)
	w.merge(mika, "Retire the queue", files{"terraform/queue.tf": ""})
	card := w.next("prod", policy.Waiting)

	w.click(noor, card, "Allow destroy")
	mistakes, err := w.Slack.Submit(w.patient(), stage.SlackID(noor), "stg", "Nothing reads it")
	w.must(err)
	w.says(strings.Join(mistakes, "\n"), "Type prod to go on.")
	modal, _ := w.Slack.Modal(stage.SlackID(noor))
	w.says(modal.Plain(), "would destroy 1 resource in prod", "delete terraform_data.queue")
	w.refused(sam, card, "Approve", "That takes Allow destroy first")

	_, err = w.Slack.Submit(w.patient(), stage.SlackID(noor), "prod", "Nothing reads it")
	w.must(err)
	w.offersJust(w.reads(card, "noor allowed the destroy"), "Approve", "Discard", "Approve for later")

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Blocked: 1", "delete terraform_data.queue")
	w.refused(noor, card, "Approve", "That takes Allow destroy first")
	w.inState("prod", "queue", "v1")
}

func TestDestroyAllowNeedsNoPermissionAndLosesToNever(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/data.tf": resource("db", "orders") + resource("cache", "warm")}))
	w.deploy(prodTerraform + "    destroy: {never: [terraform_data.db], allow: [terraform_data.*]}\n")

	w.merge(mika, "Drop all data", files{"terraform/data.tf": ""})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "cannot be approved", "Protected by destroy.never: 1", "delete terraform_data.db")
	w.offersJust(card, "Discard", "Approve")
	w.refused(sam, card, "Approve", "destroy.never protects 1 resource")

	// A new name does not shed the protection.
	w.merge(mika, "Rename and rebuild the database", files{"terraform/data.tf": `
resource "terraform_data" "scratch" { triggers_replace = 2 }
moved {
  from = terraform_data.db
  to   = terraform_data.scratch
}`})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Protected by destroy.never: 1", "was terraform_data.db")
	w.refused(sam, card, "Approve", "destroy.never protects 1 resource")
	w.inState("prod", "cache", "warm")

	w.merge(mika, "Drop only the cache", files{"terraform/data.tf": resource("db", "orders")})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "1 to destroy", "delete terraform_data.cache")
	w.offersJust(card, "Approve", "Discard", "Approve for later")
	w.apply(noor, card)
	w.inState("prod", "cache", "")
	w.inState("prod", "db", "orders")
}
