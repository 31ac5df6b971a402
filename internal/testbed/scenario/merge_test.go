package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// fleetWorld serves roots that share a module with nothing in it yet. settings adds keys, by environment.
func fleetWorld(t *testing.T, settings map[string]string, names ...string) *world {
	first := fleetModule("")
	var environments string
	for _, name := range names {
		first[name+"/main.tf"] = usesSharedModule(name)
		environments += fmt.Sprintf("  %s:\n    approvers: [acme/platform, sam]\n    terraform: {dir: %[1]s}\n    %s\n", name, settings[name])
	}
	w := newWorld(t, first)
	w.GitHub.SetTeam("acme/platform", mika, noor)
	w.serve(environments)
	for _, name := range names {
		w.next(name, policy.Unneeded)
	}
	return w
}

func fleetModule(code string) files {
	return files{"modules/app/main.tf": "variable \"env\" {}\n" + code}
}

func (w *world) mergeReads(phrases ...string) stage.Card {
	w.t.Helper()
	card, err := w.AwaitMerge(w.patient(), phrases...)
	w.must(err)
	return stage.Card{Message: card}
}

func (w *world) approveAll(who string, merge stage.Card) string {
	w.t.Helper()
	return w.answer(who, func() { w.click(who, merge, "Approve all") })
}

func (w *world) storedRun(card stage.Card) *policy.Run {
	w.t.Helper()
	run, err := w.Server.Pipeline().Store.Run(w.t.Context(), card.Run)
	w.must(err)
	return run
}

func TestOneCardForOneMerge(t *testing.T) {
	w := fleetWorld(t, map[string]string{"prod": "after: [stg]"}, "dev", "idle", "prod", "qa", "stg")
	w.merge(mika, "Add the app", fleetModule(`resource "terraform_data" "app" {
  count = var.env == "idle" ? 0 : 1
  input = "v1"
}`))
	merge := w.mergeReads("5 environments · waiting for approval", "Add the app", "4 alike: dev, stg, prod, qa",
		"create module.app.terraform_data.app[0]", "1 with nothing to apply", "Approve all covers 4 environments.", "@noor")
	w.threadReads(merge, "This merge needs you", "prod · run", "Terraform's plan")
	cards := map[string]stage.Card{}
	for _, env := range []string{"dev", "prod", "qa", "stg"} {
		cards[env] = w.next(env, policy.Waiting)
		if cards[env].ThreadTS != merge.TS {
			t.Fatalf("the card of %s is not in the merge's thread", env)
		}
	}
	w.waitsFor(cards["prod"], cards["stg"])
	silent := func(m fakeslack.Message) bool { return len(m.Pings()) == 0 }
	if calls := slices.DeleteFunc(w.Slack.Thread(merge.Channel, merge.TS), silent); len(calls) != 1 {
		t.Fatalf("want one call in the thread, got:\n%s", wordsOf(calls))
	}

	w.says(w.approveAll(mika, merge), "Nothing was approved.", needsASecondPerson)
	w.GitHub.SetTeam("acme/platform", mika, lee)
	w.says(w.approveAll(noor, merge), "Nothing was approved.", "not an approver")
	w.mergeReads("@lee")
	w.GitHub.SetTeam("acme/platform", mika, noor)

	// The card that noor read lists a plan of qa that is gone by the time of the press.
	w.slash(sam, "plan qa")
	later := w.next("qa", policy.Waiting)
	w.says(w.approveAll(noor, merge), "You approved 3 environments.", "Left out qa: Run")
	w.mergeReads("3 applied: dev, prod, stg", "noor approved 3 environments with Approve all")
	for _, env := range []string{"dev", "prod", "stg"} {
		w.becomes(cards[env], policy.Applied)
		w.inState(env, "app", "v1")
	}
	if stg, prod := w.storedRun(cards["stg"]), w.storedRun(cards["prod"]); prod.StartedAt.Before(stg.EndedAt) {
		t.Errorf("prod started at %s, and stg ended at %s", prod.StartedAt, stg.EndedAt)
	}
	if run := w.storedRun(later); len(run.Decisions) > 0 {
		t.Errorf("the later plan has %v", run.Decisions)
	}
	w.inState("qa", "app", "")
}

func TestApproveAllLeavesOutADestroyAndStopsAtTheFirstFailure(t *testing.T) {
	w := fleetWorld(t, map[string]string{"a": "destroy: {allow: ['*']}", "c": "after: [b]", "d": "after: [c]"}, "a", "b", "c", "d")
	w.merge(mika, "Add something to a", files{"a/old.tf": resource("old", "v1")})
	w.apply(noor, w.next("a", policy.Waiting))

	w.merge(mika, "Add the app", files{"a/old.tf": "\n"}.with(fleetModule(`resource "terraform_data" "app" {
  input = "v1"
  provisioner "local-exec" {
    command = "test ${var.env} != c"
  }
}`)))
	merge := w.mergeReads("a: It destroys 1 resource.", "3 alike", "local-exec", "covers 3 environments, and leaves out 1")
	w.says(w.approveAll(noor, merge), "You approved 3 environments.", "Left out a: It destroys 1 resource.")
	w.restart()
	merge = w.mergeReads("Failed: 1", "1 applied: b", "Approve all stopped when", "d: It waits for c, which is left out.")
	w.omits(strings.Join(merge.Buttons(), " "), "Approve all")
	w.inState("a", "old", "v1")
	w.inState("b", "app", "v1")
	w.inState("d", "app", "")
	w.reads(w.next("d", policy.Waiting), "Approve all stopped, because run")

	w.Slack.DeleteMessage(merge.Channel, merge.TS)
	w.restart()
	w.threadReads(w.mergeReads("Failed: 1"), "Allowed by destroy.allow", "Something broke (Terraform)")
}
