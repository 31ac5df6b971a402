package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// checkup is what `plangate doctor` printed, with single spaces between its columns.
type checkup struct {
	t     *testing.T
	lines []string
}

// doctor runs the real program. It expects an exit status, and no secret or escape code in the output.
func (w *world) doctor(status int, overrides map[string]string, args ...string) *checkup {
	w.t.Helper()
	cmd := w.command(overrides, append([]string{"doctor"}, args...)...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.must(err)
	}
	w.t.Logf("plangate doctor %s\n%s", strings.Join(args, " "), output)
	if got := cmd.ProcessState.ExitCode(); got != status {
		w.t.Errorf("exit status %d, want %d", got, status)
	}
	for _, hidden := range slices.Concat(slices.Collect(maps.Values(w.Environ)), slices.Collect(maps.Values(overrides)), []string{"\x1b"}) {
		if hidden != "" && strings.Contains(string(output), hidden) {
			w.t.Errorf("the output shows %q", hidden)
		}
	}
	c := &checkup{t: w.t}
	for line := range strings.Lines(string(output)) {
		c.lines = append(c.lines, strings.Join(strings.Fields(line), " "))
	}
	return c
}

// says expects exactly one line for each pattern, in which … stands for any text, and ticks those lines off.
func (c *checkup) says(patterns ...string) *checkup {
	c.t.Helper()
	for _, pattern := range patterns {
		before := len(c.lines)
		c.lines = slices.DeleteFunc(c.lines, func(line string) bool {
			for part := range strings.SplitSeq(pattern, "…") {
				var found bool
				if _, line, found = strings.Cut(line, part); !found {
					return false
				}
			}
			return true
		})
		if matched := before - len(c.lines); matched != 1 {
			c.t.Errorf("%d lines say %q, want 1", matched, pattern)
		}
	}
	return c
}

// andNo expects no other line to start in any of these ways.
func (c *checkup) andNo(starts ...string) {
	c.t.Helper()
	for _, line := range c.lines {
		if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) }) {
			c.t.Errorf("unexpected: %s", line)
		}
	}
}

func (w *world) configureForDoctor(settings stage.Settings) {
	w.t.Helper()
	settings.Environments = w.places.Replace(settings.Environments)
	w.must(w.Configure(settings))
}

func (w *world) dataDirListing() (listing []string) {
	w.t.Helper()
	w.must(filepath.Walk(w.DataDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			listing = append(listing, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	}))
	return listing
}

// writerForApply is for a world's Defaults.
const writerForApply = ", apply: {env: {AWS_PROFILE: writer}}"

func TestDoctorOnAHealthySetUp(t *testing.T) {
	w := newWorld(t, sample)
	w.Defaults += writerForApply
	w.Environ["DB_PASSWORD"] = "correct-horse"
	w.configureForDoctor(stage.Settings{Environments: prodBoth + `
    secrets: {TF_VAR_password: "${DB_PASSWORD}"}
    required_checks: [lint]
    guardrails: [fmt, {name: always, run: ["true"]}]
    drift: {schedule: "0 6 1 1 *", channel: "#drift"}
    freeze: [{schedule: "0 0 29 2 *", for: 1s, reason: Leap day}]
`})
	w.doctor(0, nil).says(
		"ok config …plangate.yaml loads",
		"ok secrets PLANGATE_SLACK_BOT_TOKEN, …DB_PASSWORD: set",
		"ok secrets prod: the apply has credentials of its own",
		"ok tools git version 2.", "ok tools Terraform v1.", "ok tools ansible-core 2.", "ok tools true, for a guardrail",
		"ok storage data_dir …will be made",
		"ok slack signed in as @plangate", "ok slack the bot has every scope", "ok slack the app-level token",
		"ok channels #drift, C01DEPLOYS: the bot is a member",
		"ok repository acme/infra@main: the API shows the branch, pull requests, checks, the activity log",
		"ok repository acme/infra@main: git can fetch it",
		"ok files prod", "ok state prod: …local backend", "ok approvers prod",
		"ok people mika: mika on GitHub, @mika in Slack",
		`ok schedules prod: drift check "0 6 1 1 *", next at … 1 Jan … 06:00`,
		`ok schedules prod: freeze "Leap day", next from … 29 Feb `,
	).andNo("warn", "FAIL", "skip")
	if _, err := os.Stat(w.DataDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("data_dir was made (%v)", err)
	}
	if said := w.transcript(); said != "" {
		t.Errorf("people were shown: %s", said)
	}

	t.Log("Fifty environments, as a GitHub App and over HTTP, take no more lines and no more requests than one.")
	w.Environ["PLANGATE_GITHUB_APP_KEY"] = string(w.GitHub.AppKey())
	settings := stage.Settings{Slack: "mode: http", GitHub: fmt.Sprint("app_id: ", fakegithub.AppID)}
	var lines, requests []int
	for i := range 50 {
		settings.Environments += fmt.Sprintf("\n  env%02d: {approvers: [mika, noor, sam], terraform: {dir: terraform, backend_config: {path: $STATE/%[1]d}}}", i)
		if i == 0 || i == 49 {
			w.configureForDoctor(settings)
			before := len(w.GitHub.Requests())
			c := w.doctor(0, map[string]string{"PLANGATE_GITHUB_TOKEN": ""})
			lines, requests = append(lines, len(c.lines)), append(requests, len(w.GitHub.Requests())-before)
			c.says("ok state env00", "skip slack the signing secret").andNo("warn", "FAIL", "skip")
		}
	}
	if lines[0] != lines[1] || requests[0] != requests[1] {
		t.Errorf("one and fifty took %v lines and %v requests", lines, requests)
	}
}

func TestDoctorBesideARunningBot(t *testing.T) {
	w := newWorld(t, sample)
	w.Defaults += writerForApply
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.doctor(0, nil).says("ok storage the SQLite database").andNo("warn", "FAIL", "skip")
	w.apply(noor, card)

	w.must(w.Stop())
	before := w.dataDirListing()
	w.doctor(0, nil)
	if after := w.dataDirListing(); !slices.Equal(before, after) {
		t.Errorf("data_dir was\n%q\nand is\n%q", before, after)
	}
	w.must(os.Remove(filepath.Join(w.DataDir(), "seal.key")))
	w.doctor(1, nil).says("FAIL storage …no seal.key…restore it").andNo("FAIL")
}

func TestDoctorNamesEveryFaultAtOnce(t *testing.T) {
	w := newWorld(t, sample.with(files{"bare/main.tf": resource("app", "v1"), "broken/main.tf": "terraform {"}))
	old := filepath.Join(w.Dir, "old-ansible")
	w.must(os.WriteFile(old, []byte("#!/bin/sh\necho 'ansible-playbook [core 2.13.9]'\n"), 0o700))
	w.must(os.WriteFile(w.DataDir(), nil, 0o600))
	w.Slack.Grant("chat:write", "commands", "users:read", "channels:history", "admin")
	w.Slack.RemoveBot(stage.DriftChannel)
	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(noor), Name: "noor\x1b[2J", Guest: true})
	w.GitHub.Refuse("/check-runs", 403)
	w.GitHub.Refuse("/activity", 403)
	w.configureForDoctor(stage.Settings{More: "admins: []", People: `
  - {github: mika, slack: U0SAM}
  - {github: noor, slack: U0NOOR}
  - {github: smm, slack: U0NOBODY}
  - {github: lee, slack: UREPLACEME}`, Environments: `
  bare:
    approvers: [mika]
    channel: "#drift"
    secrets: {A: "${UNSET_A}", B: "${UNSET_B}", C: "${PIN}"}
    terraform: {dir: bare, binary: no-such-tofu, var_files: [prod.tfvars]}
    required_checks: [lint]
    guardrails: [{name: opa, run: [no-such-opa]}, {name: own, run: [scripts/check]}]
  broken:
    approvers: [mika, noor]
    terraform: {dir: broken}
    drift: {channel: C01DRIFT}
    pull_requests: {enabled: true}
  moved:
    approvers: [mika, noor, smm, lee]
    approvals: 4
    channel: C0GONE
    run_as: no-such-user
    terraform: {dir: terraform/prod}
    ansible: {dir: ansible, playbook: main.yml, binary: ` + old + `}
    freeze: [{schedule: "0 * * * *", for: 2h, reason: Always}]
  elsewhere: &away {approvers: [mika, noor, smm], repo: acme/private, ansible: {dir: ansible}}
  unpushed: {<<: *away, repo: acme/infra, branch: release}
  mirrored: {<<: *away, repo: acme/infra, clone_url: $STATE/none.git}
  hostless: {<<: *away, repo: acme/infra, ansible: {dir: ansible, inventory: prod.ini, vault_password_file: $STATE/vault}}
`})
	w.doctor(1, map[string]string{
		"PLANGATE_SLACK_BOT_TOKEN": fakeslack.AppToken, "PLANGATE_SLACK_APP_TOKEN": fakeslack.BotToken,
		"PLANGATE_SEAL_KEY": "hunter2", "PIN": "q7z",
	}).says(
		"FAIL config people[3].slack: still a placeholder: put in lee's Slack member id",
		"FAIL secrets …are swapped: give the first the xoxb- token",
		"FAIL secrets bare: UNSET_A is not set…set it", "FAIL secrets bare: UNSET_B is not set…set it",
		"warn secrets bare: PIN is too short…make it longer", "skip secrets bare, broken: variables: not checked",
		"FAIL tools bare: …no-such-tofu…install it", "FAIL tools bare: …no-such-opa…install it",
		"FAIL tools moved: …version 2.13.9: install ansible-core 2.14", "FAIL tools moved: there is no user…create one",
		"FAIL storage data_dir …not a directory…change data_dir", "FAIL storage PLANGATE_SEAL_KEY …age-keygen",
		"FAIL slack the bot lacks the scope files:write…reinstall", "warn slack the bot lacks the scope groups:history", "warn slack the bot never uses admin",
		"FAIL channels #drift, C01DRIFT: the bot is not a member: type /invite @plangate", "FAIL channels C0GONE: …no such channel…copy its id",
		"FAIL repository acme/private@main: …give the token or App this repository",
		"FAIL repository acme/infra@release: …push it",
		`warn repository acme/infra@main: …use a GitHub App for other check runs`, "warn repository …activity log",
		"FAIL repository acme/infra@main: …none.git…check clone_url", `skip repository …"Pull requests: write"`,
		"skip files elsewhere, unpushed, mirrored",
		"FAIL files bare: bare/prod.tfvars …correct terraform.var_files", "FAIL files bare: scripts/check …add it to watch",
		"FAIL files moved: …terraform/prod: correct terraform.dir", "FAIL files moved: …ansible/main.yml: correct",
		"FAIL files hostless: ansible/prod.ini", "FAIL files hostless: …vault…put it on this machine",
		"FAIL state bare: …give the root a remote backend", "skip state broken: …main.tf cannot be parsed", "skip state moved",
		"ok people mika: mika on GitHub, @sam in Slack",
		"FAIL people noor: …a guest…full member", "FAIL people smm: GitHub has no account smm", "FAIL people smm: Slack has no member U0NOBODY",
		"warn approvers bare: …one of them…add an approver", "warn approvers broken: …two of them", "FAIL approvers moved: …add an approver",
		"warn approvers …admins", `warn schedules moved: freeze "Always" is in force, and another of its windows starts`,
		"warn secrets bare, broken, …previews with the credentials that it applies with",
	).andNo("warn", "FAIL", "skip", "ok state")
}

func TestDoctorSaysOnceWhatItCannotReach(t *testing.T) {
	w := newWorld(t, sample)
	w.configureForDoctor(stage.Settings{Environments: prodTerraform})
	unchecked := func(c *checkup) {
		t.Helper()
		c.says("skip slack scopes, channels and people", "skip github repositories, their files, where state lives, people", "ok tools Terraform").
			andNo("FAIL", "ok slack", "ok channels", "ok repository", "ok files", "ok state", "ok people")
	}
	unchecked(w.doctor(1, map[string]string{"PLANGATE_SLACK_BOT_TOKEN": "", "PLANGATE_SLACK_APP_TOKEN": "", "PLANGATE_GITHUB_TOKEN": ""}).says(
		"FAIL secrets PLANGATE_SLACK_BOT_TOKEN is not set", "FAIL secrets PLANGATE_SLACK_APP_TOKEN is not set", "FAIL secrets PLANGATE_GITHUB_TOKEN is not set"))
	unchecked(w.doctor(1, map[string]string{"PLANGATE_SLACK_BOT_TOKEN": "xoxb-revoked", "PLANGATE_GITHUB_TOKEN": "ghp_revoked"}).says(
		"FAIL slack PLANGATE_SLACK_BOT_TOKEN was refused", "FAIL github PLANGATE_GITHUB_TOKEN was refused"))

	w.doctor(1, map[string]string{"PATH": w.Dir + "/nothing"}).says(
		"FAIL tools …install Git", "FAIL tools prod: neither terraform nor tofu", "skip files prod", "skip state prod",
	).andNo("FAIL")

	w.Slack.Fail("apps.connections.open", "missing_scope", 1)
	w.Slack.Fail("conversations.history", "service_unavailable", 1)
	w.doctor(1, nil).says(
		"FAIL slack PLANGATE_SLACK_APP_TOKEN was refused: it needs connections:write", "FAIL slack Slack stopped answering",
		"skip channels C01DEPLOYS", "skip people mika, noor, sam, lee: in Slack",
	).andNo("FAIL", "ok channels")

	w.Slack.Close()
	w.GitHub.SetDown(true)
	before := len(w.GitHub.Requests())
	unchecked(w.doctor(1, nil).says("FAIL slack cannot reach Slack", "FAIL github GitHub is not answering"))
	if asked := w.GitHub.Requests()[before:]; len(asked) != 1 {
		t.Errorf("GitHub was down, and was asked %q", asked)
	}

	w.configureForDoctor(stage.Settings{Environments: prodTerraform + "    aprovals: 1"})
	w.doctor(1, nil).says("FAIL config …plangate.yaml:…aprovals", "skip config everything else").andNo("ok")
}

func TestDoctorForAWorker(t *testing.T) {
	w := newWorld(t, sample)
	w.Defaults += writerForApply
	key, err := age.GenerateX25519Identity()
	w.must(err)
	w.Environ["PLANGATE_DATABASE_URL"], w.Environ["PLANGATE_SEAL_KEY"] = testtools.Postgres(t), key.String()
	w.configureForDoctor(stage.Settings{Environments: prodTerraform + `    queue: datacentre
    secrets: {KEY: "${ONLY_ON_THE_WORKER}"}
`})
	w.doctor(0, nil).says("skip tools prod: …plangate doctor --queue datacentre", "ok storage PostgreSQL answers, and the next start").andNo("warn", "skip")

	onWorker := map[string]string{"PLANGATE_SLACK_BOT_TOKEN": "", "PLANGATE_SLACK_APP_TOKEN": "", "ONLY_ON_THE_WORKER": "a-long-value"}
	w.doctor(0, onWorker, "--queue", "datacentre").says(
		"ok storage PostgreSQL answers, and the next start", "ok tools Terraform", "ok state prod", "skip slack",
	).andNo("warn", "skip")
	w.doctor(1, map[string]string{"PLANGATE_SEAL_KEY": ""}, "--queue", "datacenter").says(
		`FAIL secrets …did you mean "datacentre"?`, "FAIL storage …set PLANGATE_SEAL_KEY",
	).andNo("FAIL")

	w.restart()
	w.doctor(0, nil).says("ok storage PostgreSQL answers, and the seal key is the one for it")
	other, err := age.GenerateX25519Identity()
	w.must(err)
	w.doctor(1, map[string]string{"PLANGATE_SEAL_KEY": other.String()}).says("FAIL storage …PLANGATE_SEAL_KEY is not the key…restore").andNo("FAIL")
	w.must(w.Stop())
}
