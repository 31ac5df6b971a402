package scenario

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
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

func TestDoctorTriesEachTeamAsAnApp(t *testing.T) {
	w := newWorld(t, sample)
	w.Defaults += writerForApply
	w.Environ["PLANGATE_GITHUB_APP_KEY"] = string(w.GitHub.AppKey())
	w.GitHub.SetTeam("acme/platform", mika, noor, "outsider")
	w.GitHub.SetTeam("acme/interns", "outsider")
	w.Slack.SetGroup("S01DATABASES", stage.SlackID(sam))
	w.configureForDoctor(stage.Settings{GitHub: fmt.Sprint("app_id: ", fakegithub.AppID), Environments: `
  prod:
    approvers: [acme/platform, acme/interns, acme/typo, other/platform]
    destroy: {approvers: [S01DATABASES, S01MISTYPED]}
    terraform: {dir: terraform}
`})
	w.doctor(1, map[string]string{"PLANGATE_GITHUB_TOKEN": ""}).says(
		"ok people acme/platform: people has 2 of its 3 members",
		"warn people acme/interns: it grants nothing",
		"FAIL people acme/typo: it grants nothing: …check its name",
		"FAIL people other/platform: it grants nothing: the App is not installed",
		"ok people S01DATABASES: people has 1 of its 1 members",
		"FAIL people S01MISTYPED: it grants nothing: …check its id",
	).andNo("warn", "FAIL")
}

func TestAWorkerGoesByTheTeamsThatAServingNodeHasRead(t *testing.T) {
	const team, group = "acme/platform", "S01DATABASES"
	c := newCluster(newWorld(t, sample), `  prod: {approvers: [`+team+`, `+group+`], approvals: 2, terraform: {dir: terraform}, queue: lab}`)
	c.GitHub.SetTeam(team, noor)
	c.Slack.SetGroup(group, stage.SlackID(sam))
	c.node(nil, "serve")
	worker := c.node(nil, "worker", "--queue", "lab")
	card := c.reads(c.next("prod", policy.Waiting), "@noor", "@sam")
	c.must(worker.signal(syscall.SIGTERM))
	c.click(noor, card, "Approve")
	c.click(sam, card, "Approve")
	c.finds(`SELECT id FROM runs WHERE state = 'approved'`)

	c.GitHub.Refuse("/members", http.StatusForbidden) // as for a token that reads only the repository
	c.node(nil, "worker", "--queue", "lab")
	c.becomes(card, policy.Applied)
	c.inState("prod", "app", "v1")
}
