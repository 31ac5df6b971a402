package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestValuesAreShownUnlessTheyAreSecretOrTurnedOff(t *testing.T) {
	app := func(size, password string) files {
		return files{"terraform/main.tf": `resource "terraform_data" "app" {
  input = { size = "` + size + `", db_password = "` + password + `", note = "log in with ` + password + `" }
}
`}
	}
	w := newWorld(t, sample.with(app("small", "CANARY-old")))
	w.deploy(prodTerraform)
	w.merge(mika, "Grow", app("large", "CANARY-new"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "input.size: small → large", "input.db_password: *** → ***", "log in with ***")
	w.omits(w.threadReads(card, "input.size: small → large")+card.Plain(), "CANARY")

	w.must(w.Stop())
	w.serve(prodTerraform + "    card_values: false\n")
	w.merge(noor, "Grow more", app("huge", "CANARY-new"))
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "update terraform_data.app changes input")
	w.omits(card.Plain(), "huge")

	w.click(mika, card, "Approve")
	w.apply(noor, w.reads(card, "mika approved"))
	w.says(w.slash(sam, "history prod"), "approved by mika, noor (each only for what others wrote) · #2 Grow more (noor), #1 Grow (mika)")
}
