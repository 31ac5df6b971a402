package scenario

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// crash kills the process as kill -9 does, and waits until Slack has noticed.
func (w *world) crash(p *process) {
	w.t.Helper()
	_ = p.signal(syscall.SIGKILL)
	w.must(w.Slack.Wait(w.patient(), func() bool { return !w.Slack.Connected() }))
}

// typesClear returns the answer to /plangate clear prod.
func (w *world) typesClear(who string) string {
	w.t.Helper()
	return w.answer(who, func() { w.must(w.Slack.Command(w.patient(), stage.SlackID(who), stage.Channel, "clear prod")) })
}

// appliedOnce expects that Terraform came to the barrier once, and returns its process id.
func (w *world) appliedOnce() int {
	w.t.Helper()
	applies := strings.Fields(w.readIfThere(w.hostFile("applies")))
	if len(applies) != 1 {
		w.t.Fatalf("Terraform applied %d times, want once", len(applies))
	}
	pid, err := strconv.Atoi(applies[0])
	w.must(err)
	return pid
}

func (w *world) hasCards(want int) {
	w.t.Helper()
	if got := len(w.Cards()); got != want {
		w.t.Fatalf("there are %d cards, want %d", got, want)
	}
}

func TestKilledWhilePlanningAndWhileWaiting(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/slow.tf": "output \"slow\" {\n  value = file(\"$HOST/barrier\")\n}\n",
	}))
	w.configure(stage.Settings{Environments: prodTerraform})
	barrier := w.raiseBarrier()
	bot := w.boot()
	barrier.reached()
	w.crash(bot)
	barrier.lift()
	w.must(os.WriteFile(w.hostFile("barrier"), nil, 0o600))

	bot = w.boot()
	card := w.next("prod", policy.Waiting)
	w.crash(bot)

	w.boot()
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
	w.hasCards(1)
}

func TestKilledWhileApplyingShutsTheEnvironmentUntilAnAdminClearsIt(t *testing.T) {
	w := newWorld(t, stopsHalfWay)
	remote := w.remoteState()
	w.configure(stage.Settings{Environments: prodTerraform})
	bot := w.boot()
	card, _ := w.halfWay()
	w.crash(bot)

	restarted := time.Now()
	w.boot()
	card = w.becomes(card, policy.Interrupted)
	if took := time.Since(restarted); took > 30*time.Second {
		t.Errorf("it was marked interrupted after %s", took)
	}
	w.says(card.Plain(), "did not see how it ended", "The plan may be partly applied.", "/plangate clear prod")
	w.threadReads(card, "None of its tools is running", "terraform_data.app: creation complete", "It left no errored.tfstate.",
		"The state is not locked.", "Log of the apply", "Interrupt received")
	state, _ := remote.read()
	w.says(state, `"name": "app"`) // the bot's death interrupted Terraform, which saved what it had done

	w.mergePull(w.removal("terraform/slow.tf"))
	shut, err := w.AwaitCard(w.patient(), func(c stage.Card) bool {
		return c.Run > card.Run && strings.Contains(c.Plain(), "/plangate clear prod")
	})
	if w.must(err); shut.State != policy.Planning {
		t.Fatalf("the run of a new merge is %s while the environment is shut", shut.State)
	}
	w.says(w.typesClear(noor), "Only admins may clear")
	w.says(w.typesClear(sam), "prod is cleared.")
	w.says(w.becomes(shut, policy.Waiting).Plain(), "The last apply did not finish.")
	w.appliedOnce()
}

func TestKilledWithItsToolsLeavesALockThatIsReportedAndNeverBroken(t *testing.T) {
	deaf := strings.Replace(stopsHalfWay["terraform/slow.tf"], "exec cat", "trap '' INT; exec cat", 1)
	w := newWorld(t, stopsHalfWay.with(files{"terraform/slow.tf": deaf}))
	remote := w.remoteState()
	w.configure(stage.Settings{Environments: strings.Replace(prodTerraform, "{dir: terraform}", "{dir: terraform, lock_timeout: 0s}", 1)})
	bot := w.boot()
	card, barrier := w.halfWay()
	// As when a container dies: neither has time to react to the other's end.
	w.must(bot.cmd.Process.Signal(syscall.SIGSTOP))
	w.must(syscall.Kill(w.appliedOnce(), syscall.SIGKILL))
	w.crash(bot)

	w.boot()
	card = w.becomes(card, policy.Interrupted)
	w.threadReads(card, "are still stopping", "terraform_data.app: creation complete") // the provisioner lives on
	barrier.lift()
	var lock struct{ ID string }
	_, held := remote.read()
	w.must(json.Unmarshal([]byte(held), &lock))
	w.threadReads(card, "None of its tools is running", "The state is locked.", "/plangate unlock", lock.ID)
	shown, err := w.command(nil, "show", "1", "--json").Output()
	w.must(err)
	var run policy.Run
	w.must(json.Unmarshal(shown, &run))
	if done := run.Result.Completion; !slices.Contains(done.Finished, "terraform_data.app") || len(done.Unfinished) == 0 {
		t.Errorf("got %+v", done)
	}

	w.says(w.typesClear(sam), "prod is cleared.")
	w.click(sam, w.reads(card, "Plan again"), "Plan again")
	w.says(w.next("prod", policy.Failed).Plain(), "(Terraform)", "Someone else holds the state's lock.", "and its ID is "+lock.ID, "/plangate unlock")
	if _, still := remote.read(); still != held {
		t.Errorf("the lock is now %q", still)
	}
	w.appliedOnce()
}

func TestAStateThatTheBackendRefusesIsSealedAndGivenBack(t *testing.T) {
	t.Parallel()
	for name, killed := range map[string]bool{"watched": false, "after a kill": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, stopsHalfWay)
			remote := w.remoteState()
			remote.change(func() { remote.readOnly = true })
			w.configure(stage.Settings{Environments: prodTerraform})
			bot := w.boot()
			card, barrier := w.halfWay()
			if killed {
				w.crash(bot)
				w.boot()
				w.says(w.threadReads(card, "The state is "), "It left an errored.tfstate", "The state is not locked.")
			} else {
				barrier.lift()
				w.threadReads(card, "Terraform could not save its state", "403")
			}
			w.threadReads(card, "/plangate unlock prod", "/plangate clear prod")

			saved, err := w.command(nil, "show", "1", "--errored-state").Output()
			w.must(err)
			w.must(os.WriteFile(w.stateFile("prod"), saved, 0o600))
			w.inState("prod", "app", "v1")
			w.nowhereInClear(`"lineage": "` + w.state("prod").Lineage)
			w.appliedOnce()
		})
	}
}

// nowhereInClear expects that no file of data_dir holds the text.
func (w *world) nowhereInClear(text string) {
	w.t.Helper()
	w.must(filepath.WalkDir(w.DataDir(), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.Contains(w.readIfThere(path), text) {
			return fmt.Errorf("%s holds %q", path, text)
		}
		return err
	}))
}

// A limit on the size of files stands for the disk: it makes writes fail part-way, for root too, and needs no mount.
func TestADiskThatTakesNoMoreFailsTheRunWithTheCause(t *testing.T) {
	const blocks = 16 << 10 // of 512 or 1024 bytes, as the shell has it
	w := newWorld(t, sample.with(files{"terraform/image.bin": strings.Repeat("0", 2*1024*blocks)}))
	w.configure(stage.Settings{Environments: prodTerraform})
	cmd := w.command(nil, "serve")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, blocks), "sh"}, cmd.Args...)
	w.launch(cmd)
	w.says(w.next("prod", policy.Failed).Plain(), "image.bin", "file too large", "Nothing was applied.", "Plan again")

	w.mergePull(w.removal("terraform/image.bin"))
	w.next("prod", policy.Waiting)
}

func (w *world) removal(path string) fakegithub.PullRequest {
	return fakegithub.PullRequest{Title: "Remove " + path, Author: mika, Commits: []fakegithub.Change{{Message: "Remove " + path, Delete: []string{path}}}}
}
