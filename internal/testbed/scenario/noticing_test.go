package scenario

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// looksAgain does something, and waits for the look at the branch that it causes.
func (w *world) looksAgain(act func()) {
	w.t.Helper()
	earlier, _ := w.log.read()
	act()
	seen := 0
	w.must(w.log.await(w.patient(), func(e entry) bool {
		seen++
		return seen > len(earlier) && e.message == "looked"
	}))
}

func (w *world) deploysChannelReads(phrases ...string) {
	w.t.Helper()
	err := w.Slack.Wait(w.patient(), func() bool { return hasAll(wordsOf(w.Slack.Messages(stage.Channel)), phrases) })
	if err != nil {
		w.t.Fatalf("the channel never said %q: %v", phrases, err)
	}
}

func TestAPushThatIsDeliveredRedeliveredAndPolledMakesOneRun(t *testing.T) {
	w := newWorld(t, sample)
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.serveWith(stage.Settings{Environments: prodTerraform, GitHub: "poll: 1h"})
	card := w.apply(noor, w.next("prod", policy.Waiting))

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	card = w.rightAfter(card)
	w.looksAgain(w.GitHub.Redeliver)
	w.looksAgain(func() { w.serve(prodTerraform) })
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.looksAgain(w.GitHub.Redeliver)

	// Now the poll is quick, and races the delivery.
	w.merge(mika, "Release v3", files{"terraform/main.tf": resource("app", "v3")})
	w.GitHub.Redeliver()
	w.apply(noor, w.rightAfter(card))
	w.inState("prod", "app", "v3")
	if cards := w.Cards(); len(cards) != 3 {
		t.Errorf("there are %d cards for three pushes", len(cards))
	}
}

func TestTheGateStaysShutWhileGitHubIsDownAndThenCatchesUp(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)

	// An approved run cannot tell whether it was superseded.
	w.GitHub.SetDown(true)
	w.click(noor, card, "Approve")
	w.reads(card, "prod · approved", "GitHub cannot be asked, so the gate stays shut.", "503")
	w.pass(6 * time.Minute)
	w.deploysChannelReads("I cannot read branch main of acme/infra")
	w.inState("prod", "app", "")
	w.GitHub.SetDown(false)
	w.becomes(card, policy.Applied)
	w.deploysChannelReads("acme/infra can be read again")
	w.inState("prod", "app", "v1")

	// Git shows a new commit, but nobody can say where it came from.
	w.GitHub.SetAPIDown(true)
	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	waiting, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Run > card.Run })
	w.must(err)
	w.says(waiting.Plain(), "prod · planning", "GitHub cannot be asked, so the gate stays shut.")
	w.offersJust(waiting, "Cancel")
	w.GitHub.SetAPIDown(false)
	card = w.rightAfter(card)
	w.says(card.Plain(), "Release v2 (mika)", "from merged PRs")
	w.omits(card.Plain(), "GitHub cannot be asked")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestEditedChecksAndAnUnwatchedPathAreWarnedOf(t *testing.T) {
	w := newWorld(t, sample.with(files{"shared/banner.txt": "Welcome"}))
	w.deploy(prodTerraform + "    watch: ['!shared']\n")
	w.merge(mika, "Show the banner", files{
		"terraform/main.tf":          `resource "terraform_data" "app" { input = try(file("../shared/banner.txt"), "no banner") }`,
		"terraform/.tflint.hcl":      "config { force = true }\n",
		".github/workflows/lint.yml": "on: workflow_dispatch\n",
	})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "These commits edit their own checks: .github/workflows/lint.yml and terraform/.tflint.hcl.",
		"not watched", "shared/banner.txt (in terraform/main.tf)")
	w.apply(noor, card)
	w.inState("prod", "app", "no banner")

	w.serve(prodTerraform)
	card = w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "not watched", "their own checks")
	w.apply(noor, card)
	w.inState("prod", "app", "Welcome")
}

func TestEnvironmentsAndRepositoriesRunSideBySide(t *testing.T) {
	root := func(env string) string {
		return backend(env) + "module \"release\" { source = \"../release\" }\n" +
			"resource \"terraform_data\" \"app\" { input = module.release.name }\n"
	}
	release := func(name string) files { return files{"release/main.tf": `output "name" { value = "` + name + `" }`} }
	w := newWorld(t, release("v1").with(files{"stg/main.tf": root("stg"), "prod/main.tf": root("prod")}))
	_, err := w.GitHub.CreateRepo("acme/dns", lee, w.change("Start", files{"prod/main.tf": backend("dns") + resource("zone", "example.com")}))
	w.must(err)
	w.serve(`
  stg: {approvers: [mika, noor], terraform: {dir: stg}}
  prod: {approvers: [sam], terraform: {dir: prod}}
  dns: {repo: acme/dns, channel: "#drift", approvers: [noor], terraform: {dir: prod}}
`)
	dns := w.next("dns", policy.Waiting)
	if w.says(dns.Plain(), "acme/dns", "terraform_data.zone"); dns.Channel != stage.DriftChannel {
		t.Errorf("the card of dns is in %s, want its own channel", dns.Channel)
	}
	w.next("stg", policy.Waiting)
	w.next("prod", policy.Waiting)

	// The module that they share gives each of the two a new card, with its own approvers.
	w.merge(mika, "Release v2", release("v2"))
	stg, prod := w.next("stg", policy.Waiting), w.next("prod", policy.Waiting)
	w.refused(noor, prod, "Approve", "You are not an approver for prod. Ask sam.")
	w.apply(noor, stg)
	w.inState("stg", "app", "v2")
	w.inState("prod", "app", "")
	w.inState("dns", "zone", "")

	// A push to one holds that one alone.
	w.push(mika, "Try a queue", files{"stg/queue.tf": resource("queue", "v1")})
	w.next("stg", policy.Held)
	w.click(sam, prod, "Approve")
	w.apply(noor, dns)
	w.becomes(prod, policy.Applied)
	w.inState("prod", "app", "v2")
	w.inState("dns", "zone", "example.com")
	w.inState("stg", "queue", "")
}

func TestALookPassesOverOnlyTheEnvironmentsThatCannotHaveChanged(t *testing.T) {
	w := newWorld(t, sample.with(files{"stg/main.tf": backend("stg"), "queue/main.tf": resource("queue", "q1")}))
	w.serve(prodTerraform + "  stg: {approvers: [noor], terraform: {dir: stg}}")
	prod := w.next("prod", policy.Waiting)
	w.next("stg", policy.Unneeded)
	looksAt := func(want int64, head string) {
		w.must(w.log.await(w.patient(), func(e entry) bool {
			looked := e.message == "looked" && e.attrs["head"].String() == head
			if looked && e.attrs["environments"].Int64() != want {
				t.Errorf("looked at %v environments, want %d", e.attrs["environments"], want)
			}
			return looked
		}))
	}

	looksAt(0, w.merge(mika, "Edit a module that nobody uses", files{"queue/main.tf": resource("queue", "q2")}))
	looksAt(1, w.merge(mika, "Use it", files{"stg/queue.tf": `module "queue" { source = "../queue" }`}))
	w.next("stg", policy.Waiting)
	looksAt(1, w.merge(mika, "Edit it again", files{"queue/main.tf": resource("queue", "q3")}))
	w.says(w.next("stg", policy.Waiting).Plain(), "Edit it again")

	// As if another node had noticed a commit that was force-pushed away before this one looked.
	ctx := w.patient()
	w.must(w.Server.Pipeline().Store.Update(ctx, func(tx *storage.Tx) error {
		history, err := tx.Environment(ctx, "prod")
		history.Noticed.Commit = strings.Repeat("1", 40)
		return errors.Join(err, tx.SaveEnvironment(ctx, history))
	}))
	looksAt(1, w.merge(sam, "Reword the README", files{"README.md": "Our infrastructure\n"}))
	w.becomes(prod, policy.Superseded)
}
