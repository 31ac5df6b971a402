package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

const recordedSecret = "canary-recorded-77aa"

// record is what a bot that is still running has kept: run 1 applied, and run 2 held after a direct push.
type record struct {
	config          string
	applied, pushed string // commits
}

func makeRecord(t *testing.T) record {
	s, repo := stageWith(t, prodEnvironment+"    secrets: {KEY: \"${PROD_KEY}\"}\n", `
resource "terraform_data" "app" {
  provisioner "local-exec" {
    command = "echo the key is $KEY"
  }
}`)
	s.Environ["PROD_KEY"] = recordedSecret
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	await := func(state policy.State) stage.Card {
		card, err := s.AwaitCard(ctx, func(c stage.Card) bool { return c.State == state })
		mustSucceed(t, err)
		return card
	}
	mustSucceed(t, s.Start(t.Context(), slog.New(slog.DiscardHandler)))
	mustSucceed(t, s.Slack.Click(ctx, stage.SlackID(stage.Noor), await(policy.Waiting).Message, "Approve"))
	await(policy.Applied)
	applied := repo.Head()
	pushed, err := repo.Push(stage.Mika, fakegithub.Change{Message: "Hotfix \x1b[2J", Write: map[string]string{"terraform/fix.tf": "# nothing\n"}})
	mustSucceed(t, err)
	await(policy.Held)
	return record{config: s.ConfigFile(), applied: applied, pushed: pushed}
}

func (r record) printed(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := runPlangate(t, append(args, "--config", r.config)...)
	if status != 0 || stderr != "" {
		t.Fatalf("%q: got status %d and %s", args, status, stderr)
	}
	if strings.Contains(stdout, recordedSecret) || strings.Contains(stdout, "\x1b") {
		t.Errorf("%q printed a secret or an escape sequence: %q", args, stdout)
	}
	return stdout
}

func TestReadingTheRecordOfRealRuns(t *testing.T) {
	t.Parallel()
	r := makeRecord(t)
	t.Run("status", r.testStatus)
	t.Run("show", r.testShow)
	t.Run("logs", r.testLogs)
	t.Run("mistakes", r.testMistakes)
	wantCompletions(t, "2\tprod, held\n:4\n", "logs", "--config", r.config, "")
}

func (r record) testStatus(t *testing.T) {
	short := policy.Short(r.applied)
	want := []string{"ENVIRONMENT", "RUN", "STATE", "APPLIED", "SETTLED", "UNAPPLIED", "NOTES", "prod", "2", "held", short, short, "1"}
	if got := strings.Fields(r.printed(t, "status")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	text := r.printed(t, "status", "--json")
	wantPhrases(t, text, `"env": "prod"`, `"run": 2`, `"state": "held"`, `"applied": "`+r.applied, `"settled": "`+r.applied,
		r.pushed, `"part_applied": false`, `"notes": []`)
	var rows []environmentStatus
	if mustSucceed(t, json.Unmarshal([]byte(text), &rows)); len(rows) != 1 || len(rows[0].Unapplied) != 1 {
		t.Errorf("want one environment with one unapplied commit, got %s", text)
	}
}

func (r record) testShow(t *testing.T) {
	var run policy.Run
	mustSucceed(t, json.Unmarshal([]byte(r.printed(t, "show", "1", "--json")), &run))
	if run.ID != 1 || run.State != policy.Applied || run.Commit != r.applied || len(run.Digest) != 64 ||
		len(run.Decisions) != 1 || run.Decisions[0].By != stage.Noor || run.Plan.Counts().Add != 1 {
		t.Errorf("run 1 reads %+v", run)
	}
	wantPhrases(t, r.printed(t, "show", "1"), "Run 1: prod · applied", r.applied, "Digest "+run.Digest,
		"create terraform_data.app", "approve noor", "The plan was applied in full.")
	wantPhrases(t, r.printed(t, "show", "2"), "Run 2: prod · held", r.pushed, "Hotfix", "authors: mika", "did not come from a merged pull request")
	wantPhrases(t, r.printed(t, "show", "2", "--json"), `"state": "held"`, `"base": "`+r.applied)
}

func (r record) testLogs(t *testing.T) {
	plan, apply, _ := strings.Cut(r.printed(t, "logs", "1"), "Creating...")
	wantPhrases(t, plan, "terraform_data.app will be created", "Plan: 1 to add")
	wantPhrases(t, apply, "(local-exec): the key is ", "Apply complete!")

	status, stdout, stderr := runPlangate(t, "logs", "2", "--config", r.config)
	if status != 0 || stdout != "" {
		t.Errorf("a run with no log gave status %d and %q", status, stdout)
	}
	wantPhrases(t, stderr, "Run 2 is held and has no log")
}

func (r record) testMistakes(t *testing.T) {
	for command, want := range map[string]string{
		"show":                   "name one run",
		"logs 1 2":               "name one run",
		"show prod":              `"prod" is not a run's number`,
		"show 99 --json":         "there is no run 99",
		"logs 99":                "there is no run 99",
		"logs 1 --json":          "unknown flag: --json",
		"show 1 --errored-state": "run 1 left no errored.tfstate",
	} {
		wantOneMessage(t, append(strings.Fields(command), "--config", r.config), want)
	}
}

func TestReadingBeforeTheBotHasEverRun(t *testing.T) {
	t.Parallel()
	s, _ := stageWith(t, prodEnvironment, "")
	for _, command := range []string{"status", "show 1", "logs 1"} {
		wantOneMessage(t, append(strings.Fields(command), "--config", s.ConfigFile()), s.DataDir())
	}
	wantNoDataDir(t, s)
}
