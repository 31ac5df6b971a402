package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestALocalAndItsFirstUseNeedBothAuthorsCovered(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/locals.tf": `locals { size = "small" }`}))
	w.deploy(prodTerraform)
	applied := w.repo.Head()

	w.merge(mika, "Raise the size", files{"terraform/locals.tf": `locals { size = "huge" }`})
	harmless := w.next("prod", policy.Unneeded)
	w.says(harmless.Plain(), "prod · nothing to apply", "Raise the size")
	w.offersJust(harmless)

	head := w.merge(noor, "Use the size", files{"terraform/main.tf": `resource "terraform_data" "app" { input = local.size }`})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "#1 Raise the size (mika)", "#2 Use the size (noor)", policy.Short(applied)+" → "+policy.Short(head), "+0 ~1 -0")
	w.threadReads(card, `"v1" -> "huge"`)

	w.click(mika, card, "Approve")
	w.reads(card, "waiting for approval", "mika approved", "Needs 1 approval: @noor @sam")
	w.refused(mika, card, "Approve", "one person counts once")
	w.inState("prod", "app", "v1")

	// Nor is the other author enough, on a run that starts afresh.
	w.click(mika, card, "Discard")
	w.click(noor, w.becomes(card, policy.Discarded), "Plan again")
	card = w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.reads(card, "waiting for approval", "noor approved", "Needs 1 approval: @mika @sam")
	w.refused(noor, card, "Approve", "one person counts once")
	w.inState("prod", "app", "v1")

	w.apply(mika, card)
	w.inState("prod", "app", "huge")
}

func TestAFirstSightThatNeedsNothingCountsAsApplied(t *testing.T) {
	w := newWorld(t, sample)
	w.terraformByHand(resource("app", "v1"))
	first := w.push(noor, "Explain the app", files{"terraform/main.tf": "# The shop.\n" + resource("app", "v1")})
	w.serve(prodTerraform)
	w.offersJust(w.next("prod", policy.Unneeded))

	// Noor's push is history: it is not held, and does not make her an author.
	head := w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), policy.Short(first)+" → "+policy.Short(head))
	w.omits(card.Plain(), "Explain the app")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestImportMoveAndForgetAreNotNoChanges(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	app := w.idInState("app")

	w.merge(mika, "Adopt the queue", files{"terraform/queue.tf": `
resource "terraform_data" "queue" {}
import {
  to = terraform_data.queue
  id = "queue-7"
}`})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "+0 ~0 -0, 1 to import", "import terraform_data.queue")
	w.apply(noor, card)
	w.hasIDInState("queue", "queue-7")

	w.merge(mika, "Rename the app", files{"terraform/main.tf": resource("shop", "v1") + `
moved {
  from = terraform_data.app
  to   = terraform_data.shop
}`})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "+0 ~0 -0, 1 to move", "move terraform_data.shop, which was terraform_data.app")
	w.apply(noor, card)
	w.hasIDInState("shop", app)
	w.hasIDInState("app", "")

	w.merge(mika, "Hand the shop over", files{"terraform/main.tf": `
removed {
  from = terraform_data.shop
  lifecycle { destroy = false }
}`})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "+0 ~0 -0, 1 to forget", "forget terraform_data.shop")
	w.apply(noor, card)
	w.hasIDInState("shop", "")
}
