package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// hangUp sends SIGHUP, and waits for the process to say this of it.
func (w *world) hangUp(p *process, phrases ...string) {
	w.t.Helper()
	before, _ := p.log.read()
	w.must(p.cmd.Process.Signal(syscall.SIGHUP))
	seen := 0
	w.must(p.log.await(w.patient(), func(e entry) bool {
		if seen++; seen <= len(before) || !strings.Contains(e.message, "reloaded") {
			return false
		}
		w.says(e.message, phrases...)
		return true
	}))
}

// reload puts other environments in force for the bot in this process.
func (w *world) reload(environments string) {
	w.t.Helper()
	w.configure(stage.Settings{Environments: environments})
	w.must(w.Server.Reload(w.patient()))
}

func TestSIGHUPReloadsAtOnceAndDisturbsNoApply(t *testing.T) {
	w := newWorld(t, stopsHalfWay.with(files{"stg/main.tf": backend("stg") + resource("app", "v1")}))
	stg := func(approvers string) string {
		return "  stg: {approvers: [" + approvers + `], terraform: {dir: stg}, secrets: {KEY: "${STG_KEY}"}}`
	}
	w.putOnHost("key", "canary-first-key\n")
	w.Environ["STG_KEY_FILE"] = w.hostFile("key")
	w.configure(stage.Settings{Environments: prodTerraform})
	bot := w.launch(w.command(nil, "serve", "--log-format", "json"))
	applying, barrier := w.halfWay()

	w.configure(stage.Settings{Environments: prodTerraform + stg("noor, sam")})
	w.hangUp(bot, `"msg":"reloaded"`, `"environments":2`)
	card := w.next("stg", policy.Waiting)
	w.says(card.Plain(), "@noor", "@sam")

	w.configure(stage.Settings{Environments: prodTerraform + stg("sam")})
	w.hangUp(bot, `"msg":"reloaded"`)
	w.refused(noor, card, "Approve", "approver")

	// Each of these would let Noor back in.
	w.configure(stage.Settings{Environments: prodTerraform + stg("noor"), More: "admnis: [sam]"})
	w.hangUp(bot, "the old configuration stays in force", "plangate.yaml:10", "admins")
	w.configure(stage.Settings{Environments: prodTerraform + stg("noor"), More: "workers: 9", Slack: "mode: http"})
	w.hangUp(bot, "it takes a restart to change workers, slack")
	w.must(os.Remove(w.ConfigFile()))
	w.hangUp(bot, "the old configuration stays in force")
	w.refused(noor, card, "Approve", "approver")

	// A rotated secret is another change than the one that was seen. And prod goes, with its apply still running.
	w.putOnHost("key", "canary-second-key\n")
	w.configure(stage.Settings{Environments: stg("sam")})
	w.hangUp(bot, `"environments":1`)
	w.becomes(card, policy.Superseded)
	w.apply(sam, w.next("stg", policy.Waiting))
	w.inState("stg", "app", "v1")

	barrier.lift()
	w.becomes(applying, policy.Applied)
	w.must(bot.signal(syscall.SIGTERM))
	if applies := strings.Count(w.readIfThere(w.hostFile("applies")), "\n"); applies != 1 {
		t.Errorf("prod was applied %d times", applies)
	}
	audit, err := w.command(nil, "audit", "--json").Output()
	if w.must(err); strings.Count(string(audit), `"kind":"configuration"`) != 4 {
		t.Errorf("want the start and three reloads in the audit record:\n%s", audit)
	}
	lines, _ := bot.log.read()
	for _, line := range lines {
		if !json.Valid([]byte(line.message)) {
			t.Errorf("this line of the log is not JSON: %s", line.message)
		}
	}
	w.showsNone("canary-first-key", "canary-second-key")
}

func TestAnApplyThatWasBeingPreparedIsJudgedByTheReloadedConfiguration(t *testing.T) {
	w := newWorld(t, sample)
	w.install("terraform", fmt.Sprintf("%s\nexec '%s' \"$@\"", waitAtTheBarrier, testtools.Program(t, "terraform")))
	prod := func(more string) string {
		return "  prod: {terraform: {dir: terraform, binary: $BIN/terraform}, " + more + "}"
	}
	reloadDuringPreparation := func(card stage.Card, more string) {
		barrier := w.raiseBarrier()
		w.click(noor, card, "Approve")
		barrier.reached()
		w.reload(prod(more))
		barrier.lift()
	}
	w.serve(prod("approvers: [noor, sam]"))
	card := w.next("prod", policy.Waiting)

	reloadDuringPreparation(card, "approvers: [noor, sam], approvals: 2")
	w.threadReads(card, "A rule no longer held")
	card = w.becomes(card, policy.Waiting)
	w.inState("prod", "app", "")

	w.reload(prod("approvers: [noor, sam]"))
	reloadDuringPreparation(card, "approvers: [noor, sam], env: {TF_VAR_size: large}")
	w.becomes(card, policy.Superseded)
	w.next("prod", policy.Waiting)
	w.inState("prod", "app", "")
}
