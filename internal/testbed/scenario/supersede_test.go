package scenario

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestANewerChangeARevertAndNewSettingsSupersedeTheCard(t *testing.T) {
	const twoApprovals = prodTerraform + "    approvals: 2\n"
	w := newWorld(t, sample.with(files{"terraform/region.tf": `
variable "region" { default = "east" }
resource "terraform_data" "region" { input = var.region }`}))
	w.deploy(prodTerraform)
	w.serve(twoApprovals)
	halfApproved := func() stage.Card {
		t.Helper()
		card := w.next("prod", policy.Waiting)
		w.says(card.Plain(), "Needs 2 approvals")
		w.click(noor, card, "Approve")
		return w.reads(card, "noor approved", "Needs 1 approval")
	}
	superseded := func(card stage.Card, why string) {
		t.Helper()
		ended := w.becomes(card, policy.Superseded)
		w.says(ended.Plain(), why)
		w.offersJust(ended)
		w.refused(sam, card, "Approve", "this card is no longer live")
		w.inState("prod", "app", "v1")
	}

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card := halfApproved()
	newer := w.merge(mika, "Release v3", files{"terraform/main.tf": resource("app", "v3")})
	superseded(card, policy.Short(newer)+" is newer")

	card = halfApproved()
	revert := w.merge(mika, "Revert both", files{"terraform/main.tf": resource("app", "v1")})
	superseded(card, policy.Short(revert)+" is newer")
	w.next("prod", policy.Unneeded)

	w.merge(mika, "Release v4", files{"terraform/main.tf": resource("app", "v4")})
	card = halfApproved()
	w.serve(twoApprovals + "    env: {TF_VAR_region: west}\n")
	superseded(card, "settings changed")

	// A commit elsewhere leaves the card, and its approval, as they are.
	card = halfApproved()
	w.says(card.Plain(), "its settings changed", "+0 ~2 -0")
	w.noticed(w.push(sam, "Reword the README", files{"README.md": "Our infrastructure\n"}))
	w.apply(sam, card)
	w.inState("prod", "app", "v4")
	w.inState("prod", "region", "west")
}

func TestAMergeThatWasNotYetNoticedIsCaughtWhenTheApplyStarts(t *testing.T) {
	w := newWorld(t, sample)
	w.serveWith(stage.Settings{Environments: prodTerraform, GitHub: "poll: 1h"})
	card := w.next("prod", policy.Waiting)

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Superseded)
	card = w.rightAfter(card)
	w.says(card.Plain(), "Release v2", "Needs 1 approval")
	w.inState("prod", "app", "")

	w.merge(mika, "Reword the README", files{"README.md": "Our infrastructure\n"})
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestAMergeDuringAnApplyGetsItsRunAfterwards(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/slow.tf": provisioned("slow", "read ready < '$HOST/ready'")}))
	w.must(syscall.Mkfifo(w.hostFile("ready"), 0o600))
	ready, err := os.OpenFile(w.hostFile("ready"), os.O_RDWR, 0)
	w.must(err)
	defer func() { w.must(ready.Close()) }()
	w.serve(prodTerraform)
	first, applying := w.repo.Head(), w.next("prod", policy.Waiting)
	w.click(noor, applying, "Approve")
	w.becomes(applying, policy.Applying)

	head := w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	w.noticed(head)
	_, err = ready.WriteString("go on\n")
	w.must(err)
	w.becomes(applying, policy.Applied)

	card := w.rightAfter(applying)
	w.says(card.Plain(), "Release v2", policy.Short(first)+" → "+policy.Short(head), "+0 ~1 -0")
	w.inState("prod", "slow", "v1")
	w.inState("prod", "app", "v1")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestACardExpiresAndCanBePlannedAgain(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform + "    expires: 2h\n")
	card := w.next("prod", policy.Waiting)
	w.pass(time.Hour)
	w.refused(lee, card, "Approve", "You are an author")

	w.pass(time.Hour)
	expired := w.becomes(card, policy.Expired)
	w.says(expired.Plain(), "It waited too long. Nothing was applied")
	w.offersJust(expired, "Plan again")
	w.refused(noor, card, "Approve", "expired")
	w.inState("prod", "app", "")

	// Time alone makes no run.
	w.pass(7 * 24 * time.Hour)
	w.click(noor, expired, "Plan again")
	card = w.rightAfter(expired)
	w.says(card.Plain(), "asked for by noor")
	w.refused(sam, expired, "Plan again", "this card is no longer live")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
}
