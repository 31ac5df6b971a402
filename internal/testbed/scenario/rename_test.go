package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func named(env, more string) string {
	return fmt.Sprintf("  %s: {approvers: [mika, noor, sam], terraform: {dir: terraform, %s}}\n", env, more)
}

func TestARenamedEnvironmentKeepsItsGuards(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.slash(sam, "freeze prod the sale")
	w.push(noor, "Quick fix", appAt("v2"))
	w.next("prod", policy.Held)
	w.merge(mika, "Add a queue", files{"terraform/more.tf": resource("queue", "q1")})
	w.next("prod", policy.Held)

	w.reload(named("production", ""))
	w.next("production", policy.Held)
	w.deploysChannelReads("production manages what prod did")

	// These settings do not give the rename away, and the state does.
	w.reload(named("live", "backend_config: {path: $STATE/prod.tfstate}"))
	card := w.next("live", policy.Held)
	w.refused(noor, card, "Accept", "You are an author of what is held")
	w.click(sam, card, "Accept", "read it")
	card = w.becomes(card, policy.Waiting)
	w.refused(sam, card, "Approve", "Frozen by sam")
	w.slash(sam, "unfreeze live")
	w.apply(sam, card)
	w.inState("prod", "app", "v2")
}

func TestAnUnlockWaitsForAToolThatWasStartedUnderTheOldName(t *testing.T) {
	testtools.Slow(t)
	deaf := strings.Replace(stopsHalfWay["terraform/slow.tf"], "exec cat", "trap '' INT; exec cat", 1)
	w := newWorld(t, stopsHalfWay.with(files{"terraform/slow.tf": deaf}))
	w.configure(stage.Settings{Environments: prodTerraform})
	bot := w.boot()
	card, _ := w.halfWay()
	w.must(bot.cmd.Process.Signal(syscall.SIGSTOP))
	w.must(syscall.Kill(w.appliedOnce(), syscall.SIGKILL))
	w.crash(bot)
	w.serve(prodTerraform)
	w.threadReads(card, "are still stopping")
	w.Advance(time.Hour)
	w.threadReads(card, "A process that it started is still running")

	w.reload(named("live", ""))
	w.reads(stage.Card{Run: 2}, "/plangate clear live")
	w.says(w.slash(noor, "unlock live"), "A tool of run 1 may still be running")
	w.slash(sam, "clear live") // without having looked
	w.next("live", policy.Waiting)
	w.requests(noor, "unlock live", policy.Failed, "A tool that plangate started earlier is still running")
}

func TestTwoEnvironmentsOnOneStateAreAStop(t *testing.T) {
	w := newWorld(t, sample.with(files{"stg/main.tf": backend("stg") + resource("app", "stg's")}))
	w.deploy(prodTerraform)
	w.must(os.Symlink("state", filepath.Join(w.Dir, "link")))
	w.reload(prodTerraform + "  stg: {approvers: [mika], terraform: {dir: stg, backend_config: {path: $STATE/../link/prod.tfstate}}}")
	w.says(w.next("stg", policy.Failed).Plain(), "stopped by the gate", "This is the Terraform state of prod")

	doctor, _ := w.command(nil, "doctor").CombinedOutput() // it exits 1
	w.says(strings.Join(strings.Fields(string(doctor)), " "), "its settings lead to the state of prod")
	w.merge(mika, "Release v2", appAt("v2"))
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v2")
}

func TestComingBackToABranchIsNoFirstSight(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.push(noor, "Quick fix", appAt("v2"))
	w.next("prod", policy.Held)
	_, err := w.GitHub.CreateRepo("acme/other", lee, w.change("Another start", sample))
	w.must(err)
	w.reload(prodTerraform + "    repo: acme/other\n")
	w.next("prod", policy.Unneeded)
	w.reload(prodTerraform)
	w.next("prod", policy.Held)
}

func TestAnEnvironmentKeepsItsEngine(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(named("prod", "binary: tofu"))
	w.reload(prodTerraform) // terraform is on PATH too
	w.next("prod", policy.Unneeded)
	w.merge(mika, "Release v2", appAt("v2"))
	w.threadReads(w.next("prod", policy.Waiting), "OpenTofu will perform")
}
