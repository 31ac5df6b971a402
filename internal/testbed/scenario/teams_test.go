package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestTeamsAreAskedAtTheClickAndBeforeTheApply(t *testing.T) {
	const team, group = "acme/platform", "S01DATABASES"
	w := newWorld(t, sample)
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", waitAtTheBarrier, testtools.Program(t, "terraform"))
	w.must(os.WriteFile(w.program("terraform"), []byte(w.places.Replace(script)), 0o700)) //nolint:gosec // a program has to be executable
	w.GitHub.SetTeam(team, mika, noor)
	w.Slack.SetGroup(group, stage.SlackID(sam))
	w.deploy(`
  prod:
    approvers: ["@Acme/Platform"]
    destroy: {approvers: [` + group + `]}
    terraform: {dir: terraform, binary: $BIN/terraform}
`)

	w.merge(mika, "Drop the app", files{"terraform/main.tf": ""})
	card := w.reads(w.next("prod", policy.Waiting), "Needs Allow destroy: @sam", "Then 1 approval: @noor")
	w.refused(noor, card, "Allow destroy", "Ask sam")
	w.click(sam, card, "Allow destroy", "prod", "It is unused")
	card = w.reads(card, "sam allowed the destroy")

	w.GitHub.SetTeam(team)
	w.refused(noor, card, "Approve", "not an approver")
	card = w.reads(card, "Nobody counts as a member of acme/platform", "Members: read")

	w.GitHub.SetTeam(team, mika, lee)
	w.refused(noor, card, "Approve", "Ask lee")
	w.GitHub.SetTeam(team, mika, noor)
	barrier := w.raiseBarrier()
	w.click(noor, card, "Approve")
	barrier.reached()
	w.Slack.SetGroup(group, stage.SlackID(lee))
	barrier.lift()
	card = w.reads(card, "needs approving again", "Needs Allow destroy: @lee")
	w.inState("prod", "app", "v1")

	w.click(lee, card, "Allow destroy", "prod", "It is unused")
	w.apply(noor, w.reads(card, "lee allowed the destroy"))
	w.inState("prod", "app", "")

	var audit strings.Builder
	events, err := w.Server.Pipeline().Store.Events(w.patient(), 0)
	w.must(err)
	for _, event := range events {
		audit.WriteString(event.Text + "\n")
	}
	w.says(audit.String(), "acme/platform now has mika, noor.", "acme/platform cannot be read", group+" now has lee; no longer has sam.")
}
