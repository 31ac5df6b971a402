package scenario

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// stopsHalfWay creates app, writes Terraform's process id to $HOST/applies, and blocks on the barrier.
var stopsHalfWay = sample.with(files{
	"terraform/slow.tf": strings.Replace(runsShell("slow", "echo $PPID >> $HOST/applies; exec cat $HOST/barrier"),
		"{\n", "{\n  depends_on = [terraform_data.app]\n", 1),
})

// configure writes the configuration for the real program.
func (w *world) configure(settings stage.Settings) {
	w.t.Helper()
	settings.Environments = w.places.Replace(settings.Environments)
	w.must(w.Configure(settings))
}

// boot starts the real program's serve.
func (w *world) boot() *process { return w.launch(w.command(nil, "serve")) }

// logs waits for the process to log a line with this text.
func (w *world) logs(p *process, text string) {
	w.t.Helper()
	w.must(p.log.await(w.patient(), func(e entry) bool { return strings.Contains(e.message, text) }))
}

// halfWay approves prod's first run, and returns its card once the apply stands at the barrier.
func (w *world) halfWay() (stage.Card, *barrier) {
	w.t.Helper()
	barrier := w.raiseBarrier()
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	barrier.reached()
	return card, barrier
}

// cardNow is the run's card as it stands, with no waiting.
func (w *world) cardNow(card stage.Card) stage.Card {
	w.t.Helper()
	return w.reads(card)
}

func TestSIGTERMLetsAnApplyFinishAndStartsNothingNew(t *testing.T) {
	w := newWorld(t, stopsHalfWay.with(files{"stg/main.tf": backend("stg") + resource("app", "v1")}))
	w.configure(stage.Settings{
		Environments: prodTerraform + "  stg: {approvers: [noor], terraform: {dir: stg}}", More: "drain: 1h",
	})
	bot := w.boot()
	other := w.next("stg", policy.Waiting)
	card, barrier := w.halfWay()

	w.must(bot.cmd.Process.Signal(syscall.SIGTERM))
	w.logs(bot, "stopping")
	w.readiness(w.urlOf(bot), http.StatusServiceUnavailable, "stopping")
	w.click(noor, other, "Approve")
	w.becomes(other, policy.Approved)
	barrier.lift()
	<-bot.exited
	w.must(bot.err)

	if state := w.cardNow(card).State; state != policy.Applied {
		t.Fatalf("at the exit the card is %s, want applied", state)
	}
	w.says(wordsOf(w.Slack.Thread(card.Channel, card.TS)), "Apply complete!", "✅ Applied.")
	w.inState("prod", "app", "v1")
	w.inState("stg", "app", "")

	w.boot()
	w.becomes(other, policy.Applied)
	w.inState("stg", "app", "v1")
}

func TestAnApplyThatOutlastsTheDrainIsInterruptedCleanly(t *testing.T) {
	w := newWorld(t, stopsHalfWay)
	remote := w.remoteState()
	w.configure(stage.Settings{Environments: prodTerraform, More: "drain: 200ms"})
	bot := w.boot()
	card, barrier := w.halfWay()

	w.must(bot.signal(syscall.SIGTERM))
	barrier.deserted()
	card = w.cardNow(card)
	w.says(card.Plain(), "interrupted", "The apply was stopped, because plangate is shutting down.", "Plan again")
	w.omits(card.Plain(), "/plangate clear")
	state, lock := remote.read()
	if w.says(state, `"name": "app"`); lock != "" {
		t.Errorf("the state is still locked: %s", lock)
	}
}
