package scenario

import (
	"os"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestAStateThatChangesAfterTheCardMakesItStale(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample)
	w.adoptSample(prodBoth)
	w.merge(mika, "Release v2", files{
		"terraform/main.tf": resource("app", "v2"),
		"ansible/site.yml":  play(leavesFootprint + writes("motd", "v2 is out")),
	})
	stale := w.next("prod", policy.Held)
	w.click(noor, stale, "Accept", "It only counts the previews")
	stale = w.becomes(stale, policy.Waiting)

	w.terraformByHand(resource("app", "hotfix"))
	w.click(noor, stale, "Approve")
	w.says(w.becomes(stale, policy.Stale).Plain(), "Stopped by design (Terraform)", "Nothing was applied.", "A new plan is on its way")

	card := w.rightAfter(stale)
	w.says(card.Plain(), "the last plan went stale", "Needs 1 approval")
	w.omits(card.Plain(), "noor approved", "did not finish")
	w.threadReads(card, `"hotfix" -> "v2"`)
	w.inState("prod", "app", "hotfix")
	w.onHost("web1-motd", "hello")
	w.onHost("footprints", "...") // of the two previews, and the recheck between them

	w.refused(mika, card, "Approve", "You are an author")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.onHost("web1-motd", "v2 is out")
}

func TestARunThatIsStaleTwiceInARowIsNotPlannedAgain(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card := w.next("prod", policy.Waiting)
	w.terraformByHand(resource("app", "hotfix 1"))
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Stale)

	card = w.next("prod", policy.Waiting)
	w.terraformByHand(resource("app", "hotfix 2"))
	w.click(noor, card, "Approve")
	card = w.becomes(card, policy.Stale)
	w.says(card.Plain(), "That is twice in a row")
	w.inState("prod", "app", "hotfix 2")

	w.click(mika, card, "Plan again")
	card = w.rightAfter(card)
	w.says(card.Plain(), "asked for by mika")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestARootThatKeepsItsStateInTheWorkspaceIsStopped(t *testing.T) {
	w := newWorld(t, files{"terraform/main.tf": provisioned("app", "printf created > $HOST/app")})
	w.serve(prodTerraform)
	card := w.next("prod", policy.Failed)
	w.says(card.Plain(), "stopped by the gate", "would keep its state in the workspace", "Give the root a backend")
	w.offersJust(card, "Plan again")

	w.merge(mika, "Name a state file", files{"terraform/backend.tf": "terraform {\n  backend \"local\" { path = \"../prod.tfstate\" }\n}\n"})
	w.says(w.next("prod", policy.Failed).Plain(), "would keep its state in the workspace")
	w.onHost("app", "")

	w.merge(mika, "Keep the state elsewhere", files{"terraform/backend.tf": backend("prod")})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v1")
	w.onHost("app", "created")
}

func TestAnotherStateLineageIsHeldUntilWaived(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)

	w.must(os.Remove(w.stateFile("prod")))
	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Held: The Terraform state last seen here is gone")

	w.terraformByHand(resource("app", "rebuilt"))
	w.click(mika, card, "Plan again")
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "its lineage differs")
	w.refused(noor, card, "Approve", "Waive lifts this hold")
	w.refused(mika, card, "Waive", "You are an author")

	w.click(noor, card, "Waive", "The state was rebuilt on purpose")
	card = w.reads(card, "noor waived the hold", "Needs 1 approval")
	w.inState("prod", "app", "rebuilt")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.threadReads(card, "The state was rebuilt on purpose")

	w.merge(mika, "Release v3", files{"terraform/main.tf": resource("app", "v3")})
	w.offersJust(w.next("prod", policy.Waiting), "Approve", "Discard", "Approve for later")
}
