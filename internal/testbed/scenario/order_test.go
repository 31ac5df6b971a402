package scenario

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

const stgThenProd = `
  stg:
    approvers: [mika, noor, sam]
    terraform: {dir: stg}
  prod:
    approvers: [mika, noor, sam]
    terraform: {dir: prod}
    after: [stg]
`

// sharedModule gives app the input of that expression, which may use var.env.
func sharedModule(input string) files {
	return files{"modules/app/main.tf": fmt.Sprintf("variable \"env\" {}\nresource \"terraform_data\" \"app\" {\n  input = %s\n}\n", input)}
}

func usesSharedModule(env string) string {
	return backend(env) + fmt.Sprintf("module \"app\" {\n  source = \"../modules/app\"\n  env = %q\n}\n", env)
}

// waitsFor waits for a card to name the environment before it, and to link to that one's card.
func (w *world) waitsFor(card, first stage.Card) stage.Card {
	w.t.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Run == card.Run && pointsAt(c.Message, first.Message) })
	w.must(err)
	w.says(card.Plain(), "waiting its turn", "Waiting for "+first.Env)
	return card
}

func TestProdWaitsForStgAndIsThenPlannedAgain(t *testing.T) {
	w := newWorld(t, sharedModule(`"v1"`).with(files{"stg/main.tf": usesSharedModule("stg"), "prod/main.tf": usesSharedModule("prod")}))
	w.serve(stgThenProd)
	promote := func(before, after string) {
		t.Helper()
		stg := w.next("stg", policy.Waiting)
		early := w.waitsFor(w.next("prod", policy.Waiting), stg)
		w.refused(noor, early, "Approve", "Waiting for stg, which has not applied")
		w.apply(noor, stg)
		w.inState("stg", "app", after)
		w.says(w.becomes(early, policy.Superseded).Plain(), "stg has applied")
		prod := w.next("prod", policy.Waiting)
		w.says(prod.Plain(), "stg is up to date")
		w.inState("prod", "app", before)
		w.apply(noor, prod)
		w.inState("prod", "app", after)
	}
	promote("", "v1")
	w.merge(mika, "Upgrade the module", sharedModule(`"v2"`))
	promote("v1", "v2")

	w.merge(mika, "Upgrade prod alone", sharedModule(`var.env == "prod" ? "v3" : "v2"`))
	w.next("stg", policy.Unneeded)
	w.apply(noor, w.reads(w.next("prod", policy.Waiting), "stg is up to date"))
	w.inState("prod", "app", "v3")
	w.inState("stg", "app", "v2")
}

func TestAStackIsPlannedAgainWithTheOutputsThatItReads(t *testing.T) {
	network := func(subnet string) string {
		return backend("network") + fmt.Sprintf("output \"subnet\" { value = %q }\n", subnet)
	}
	app := backend("app") + `data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "$STATE/network.tfstate" }
}
resource "terraform_data" "server" {
  input = data.terraform_remote_state.network.outputs.subnet
}
`
	w := newWorld(t, files{"network/main.tf": network("subnet-a"), "app/main.tf": app})
	w.serve(`
  network: {approvers: [noor], terraform: {dir: network}}
  app: {approvers: [noor], terraform: {dir: app}, after: [network]}
`)
	// Without the output, the plan fails.
	w.next("app", policy.Failed)
	w.apply(noor, w.next("network", policy.Waiting))
	w.apply(noor, w.next("app", policy.Waiting))
	w.inState("app", "server", "subnet-a")

	// With the old output, it finds nothing to do.
	w.merge(mika, "Move", files{"network/main.tf": network("subnet-b"), "app/main.tf": app + "# It follows the network.\n"})
	w.next("app", policy.Unneeded)
	w.apply(noor, w.next("network", policy.Waiting))
	card := w.next("app", policy.Waiting)
	w.says(card.Plain(), "an environment that it depends on has been applied")
	w.apply(noor, card)
	w.inState("app", "server", "subnet-b")
}
