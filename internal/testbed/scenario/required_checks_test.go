package scenario

import (
	"fmt"
	"os"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// lift lets the tool that is blocked go on, and any that come later.
func (b *barrier) lift() {
	b.w.t.Helper()
	b.w.must(os.Remove(b.w.hostFile("barrier")))
	b.w.must(b.pipe.Close())
}

func TestARequiredCheckIsAwaitedAndAskedAboutAgainAtTheApply(t *testing.T) {
	w := newWorld(t, sample)
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", waitAtTheBarrier, testtools.Program(t, "terraform"))
	w.must(os.WriteFile(w.program("terraform"), []byte(w.places.Replace(script)), 0o700)) //nolint:gosec // a program has to be executable
	w.adoptSample(`
  prod:
    approvers: [mika, noor, sam]
    terraform: {dir: terraform, binary: $BIN/terraform}
    required_checks: [unit-tests]
`)
	head := w.merge(mika, "Upgrade", appAt("v2"))
	w.repo.SetCheck(head, "another job", "success")
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "prod · waiting for checks", "The check unit-tests has not yet reported on "+policy.Short(head))
	w.omits(card.Plain(), "@noor")
	w.refused(noor, card, "Approve", "has not yet reported")

	w.repo.SetCheck(head, "unit-tests", "")
	w.reads(card, "The check unit-tests is still running")
	w.repo.SetCheck(head, "unit-tests", "failure")
	w.reads(card, "prod · a check failed", "did not pass on "+policy.Short(head)+" (failure)")
	w.refused(noor, card, "Approve", "Run it again on GitHub, or merge a fix.")
	w.repo.SetCheck(head, "unit-tests", "success")
	card = w.reads(card, "prod · waiting for approval", "✓ unit-tests")
	w.threadReads(card, "Needs 1 approval: @noor @sam")

	beforeTheApply := w.raiseBarrier()
	w.click(noor, card, "Approve")
	beforeTheApply.reached()
	w.repo.SetCheck(head, "unit-tests", "timed_out")
	beforeTheApply.lift()
	w.reads(card, "prod · a check failed", "(timed_out)", "needs approving again")
	w.inState("prod", "app", "v1")

	w.repo.SetCheck(head, "unit-tests", "success")
	w.apply(sam, w.reads(card, "✓ unit-tests", "Needs 1 approval"))
	w.inState("prod", "app", "v2")
}

func TestWhereARequiredCheckIsLookedFor(t *testing.T) {
	w := newWorld(t, sample)
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.terraformByHand(resource("app", "v1"))
	w.serveWith(stage.Settings{GitHub: "poll: 1h", Environments: prodTerraform + `    break_glass: [lee]
    required_checks: [ci/jenkins, {name: queue-tests, paths: [terraform/queue*]}]
`})
	w.next("prod", policy.Unneeded)

	// A commit status, and only on the pull request. Nothing touches the queue, so its check is not asked for.
	head := w.merge(mika, "Upgrade", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	w.repo.SetStatus(w.repo.PullHead(1), "ci/jenkins", "success")
	w.omits(w.reads(card, "✓ ci/jenkins", "Needs 1 approval").Plain(), "queue-tests")

	// What ran on the branch itself outranks that.
	w.repo.SetStatus(head, "ci/jenkins", "error")
	w.reads(card, "The check ci/jenkins did not pass on "+policy.Short(head)+" (error)")

	// Each check is wanted on the newest commit that touches its paths.
	queue := w.merge(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "v1")})
	head = w.merge(mika, "Upgrade again", appAt("v3"))
	w.repo.SetStatus(head, "ci/jenkins", "success")
	w.repo.SetCheck(head, "queue-tests", "success")
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return hasAll(c.Plain(), []string{"Upgrade again", "✓ ci/jenkins"}) })
	w.must(err)
	w.says(card.Plain(), "The check queue-tests has not yet reported on "+policy.Short(queue))
	w.repo.SetCheck(queue, "queue-tests", "skipped")
	w.reads(card, "The check queue-tests did not pass on "+policy.Short(queue)+" (skipped)")
	w.refused(noor, card, "Approve", "queue-tests")
	w.inState("prod", "app", "v1")

	w.click(lee, card, "Break glass", "CI is down")
	w.apply(lee, w.reads(card, "glass broken", "Needs 1 approval"))
	w.inState("prod", "app", "v3")
}
