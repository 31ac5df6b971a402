package scenario

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestBreakGlass(t *testing.T) {
	db := resource("db", "v1")
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": resource("app", "v1") + resource("cache", "v1") + db,
		"stg/main.tf":       backend("stg"),
	}))
	w.serve(prodTerraform + `    approvals: 2
    after: [stg]
    break_glass: [lee]
    destroy: {never: [terraform_data.db]}
  stg: {approvers: [noor], terraform: {dir: stg}}
`)
	w.next("stg", policy.Unneeded)
	card := w.reads(w.next("prod", policy.Waiting), "stg is up to date")
	w.click(sam, card, "Approve")
	w.apply(noor, card)
	w.slash(sam, "freeze prod quarter end")

	// Lee, who is no approver, pushes straight to the branch in a freeze, and stg does not get it first.
	w.push(lee, "Stop the outage", files{"terraform/main.tf": resource("app", "v2") + db, "stg/app.tf": resource("app", "v2")})
	card = w.next("prod", policy.Held)
	w.refused(sam, card, "Break glass", "You are not in break_glass for prod. Ask lee.")
	w.click(lee, card, "Break glass", "The site is down")
	alarm := w.posted(stage.Channel, "lee broke the glass on prod", "The site is down", "It sets aside")
	if len(alarm.Pings()) == 0 || !pointsAt(alarm, card.Message) {
		t.Errorf("the announcement pings %q and links to %q; want the channel and the card", alarm.Pings(), alarm.Links())
	}

	card = w.becomes(card, policy.Waiting)
	w.refused(lee, card, "Approve", "That takes Allow destroy first")
	w.click(lee, card, "Allow destroy", "prod", "The cache is the cause")
	card = w.reads(card, "lee allowed the destroy", "Needs 1 approval")
	w.inState("prod", "app", "v1")
	w.says(w.apply(lee, card).Plain(), "glass broken", "lee broke the glass: The site is down")
	w.inState("prod", "app", "v2")
	w.inState("prod", "cache", "")
	w.inState("stg", "app", "")

	// It was for that run alone, and it never reaches what destroy.never protects.
	w.push(lee, "Drop the database", files{"terraform/main.tf": resource("app", "v2")})
	card = w.next("prod", policy.Held)
	w.click(lee, card, "Break glass", "Still down")
	card = w.becomes(card, policy.Waiting)
	w.refused(lee, card, "Approve", "destroy.never protects")
	if slices.Contains(card.Buttons(), "Allow destroy") {
		t.Errorf("the card offers %q", card.Buttons())
	}
	w.inState("prod", "db", "v1")
	w.says(w.slash(mika, "history prod"), "applied, approved by lee, 🚨 glass broken by lee")
}

func TestNoApprovalsAppliesByItselfButNotAtFirstSightOrPastAHold(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/cache.tf": resource("cache", "v1")}))
	w.serve(prodTerraform + "    approvals: 0\n")
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Needs 1 approval")
	w.apply(noor, card)

	w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2")})
	w.says(w.next("prod", policy.Applied).Plain(), "no click needed: approvals is 0")
	w.inState("prod", "app", "v2")

	// A push, a destroy and a freeze: each keeps it back until the last is lifted.
	w.slash(mika, "freeze prod audit")
	w.push(mika, "Drop the cache", files{"terraform/cache.tf": "# Gone.\n"})
	card = w.next("prod", policy.Held)
	w.click(noor, card, "Accept", "I read it")
	card = w.becomes(card, policy.Waiting)
	w.refused(mika, card, "Allow destroy", "needs a second person")
	w.click(noor, card, "Allow destroy", "prod", "Unused")
	w.reads(card, "prod · frozen", "noor allowed the destroy")
	w.inState("prod", "cache", "v1")
	w.slash(sam, "unfreeze prod")
	w.becomes(card, policy.Applied)
	w.inState("prod", "cache", "")
}
