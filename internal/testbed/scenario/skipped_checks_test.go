package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestACheckThatIsSkippedOnTheMergeTakesThePullRequestsResult(t *testing.T) {
	w := newWorld(t, sample)
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.serveWith(stage.Settings{Environments: prodTerraform + "    required_checks: [lint]\n"})
	first := w.repo.Head()
	w.repo.SetCheck(first, "lint", "skipped") // it has no pull request
	w.reads(w.next("prod", policy.Waiting), "The check lint did not pass on "+policy.Short(first)+" (skipped)")

	head := w.merge(mika, "Upgrade", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	w.repo.SetCheck(head, "lint", "skipped")
	w.reads(card, "The check lint did not pass on "+policy.Short(head)+" (skipped)")

	pull := w.repo.PullHead(1)
	for _, result := range []string{"skipped", "failure"} {
		w.repo.SetCheck(pull, "lint", result)
		w.reads(card, "The check lint did not pass on "+policy.Short(pull)+" ("+result+")")
	}
	w.refused(noor, card, "Approve", "lint")
	w.repo.SetCheck(pull, "lint", "success")
	w.apply(noor, w.reads(card, "✓ lint", "Needs 1 approval"))
	w.inState("prod", "app", "v2")
}
