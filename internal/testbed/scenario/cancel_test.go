package scenario

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// waitAtTheBarrier is shell that blocks for as long as a barrier stands.
const waitAtTheBarrier = "if [ -p $HOST/barrier ]; then cat $HOST/barrier; fi"

// barrier is a FIFO on which a tool blocks.
type barrier struct {
	w    *world
	pipe *os.File
}

func (w *world) raiseBarrier() *barrier {
	w.t.Helper()
	w.must(syscall.Mkfifo(w.hostFile("barrier"), 0o600))
	return &barrier{w: w}
}

// reached waits until a tool is blocked: opening a FIFO to write returns only once it has a reader.
func (b *barrier) reached() {
	b.w.t.Helper()
	opened := make(chan error, 1)
	go func() {
		var err error
		b.pipe, err = os.OpenFile(b.w.hostFile("barrier"), os.O_WRONLY, 0)
		opened <- err
	}()
	select {
	case err := <-opened:
		b.w.must(err)
		b.w.t.Cleanup(func() { _ = b.pipe.Close() }) // nothing was written that could be lost
	case <-b.w.patient().Done():
		b.w.t.Fatal("no tool reached the barrier")
	}
}

// deserted expects that no process is left waiting, and takes the barrier away.
func (b *barrier) deserted() {
	b.w.t.Helper()
	if _, err := b.pipe.WriteString("\n"); !errors.Is(err, syscall.EPIPE) {
		b.w.t.Fatalf("a process outlived its run, and still waits at the barrier (writing to it gave %v)", err)
	}
	b.w.must(os.Remove(b.w.hostFile("barrier")))
}

// slowToApply creates app, and then blocks on the barrier in the middle of the apply.
var slowToApply = sample.with(files{
	"terraform/slow.tf": strings.Replace(runsShell("slow", waitAtTheBarrier), "{\n", "{\n  depends_on = [terraform_data.app]\n", 1),
})

func TestCancelWhilePlanning(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/inventory.sh": inventoryScript(waitAtTheBarrier)}))
	barrier := w.raiseBarrier()
	w.serve(prodScripted)
	barrier.reached()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.State == policy.Planning })
	w.must(err)

	w.click(mika, card, "Cancel")
	card = w.next("prod", policy.Discarded)
	w.says(card.Plain(), "mika cancelled it. Nothing was applied")
	w.inState("prod", "app", "")

	// The next run can start only when the cancelled one's tools have gone.
	w.must(os.Rename(w.hostFile("barrier"), w.hostFile("old-barrier")))
	w.click(mika, card, "Plan again")
	card = w.next("prod", policy.Waiting)
	w.must(os.Rename(w.hostFile("old-barrier"), w.hostFile("barrier")))
	barrier.deserted()
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
}

func TestCancelWhileApplyingAndClicksAreAnsweredMeanwhile(t *testing.T) {
	w := newWorld(t, slowToApply)
	barrier := w.raiseBarrier()
	w.serveWith(stage.Settings{Environments: prodBoth, More: "workers: 1"})
	waiting := w.next("prod", policy.Waiting)
	w.click(noor, waiting, "Approve")
	barrier.reached()
	card := w.becomes(waiting, policy.Applying)

	// The only worker is busy, and the stand-in fails any click that is not acknowledged in three seconds.
	w.refused(sam, waiting, "Approve", "Run 1 is already applying, so that did nothing.")
	w.refused(sam, waiting, "Discard", "Run 1 is already applying, so that did nothing.")
	w.threadReads(card, "Terraform: 1 of 2 steps done")

	w.click(sam, card, "Cancel")
	card = w.becomes(card, policy.Interrupted)
	w.says(card.Plain(), "The apply was cancelled by sam.", "Terraform may be partly applied. Ansible did not run.")
	barrier.deserted()
	w.inState("prod", "app", "v1") // Terraform was given time to save what it had done
	w.onHost("web1-motd", "")

	w.click(sam, card, "Plan again")
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "The last apply did not finish.", "Blocked: 1", "terraform_data.slow")
	w.click(noor, card, "Allow destroy", "prod", "It was left half made")
	w.apply(noor, w.reads(card, "noor allowed the destroy"))
	w.onHost("web1-motd", "hello")
}

func TestAnApplyThatOutlivesItsTimeoutIsInterrupted(t *testing.T) {
	w := newWorld(t, slowToApply)
	barrier := w.raiseBarrier()
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)

	w.serve(prodTerraform + "    timeout: 10s\n") // only now, so that a slow machine has all the time it needs to plan
	w.click(noor, card, "Approve")
	barrier.reached()
	card = w.becomes(card, policy.Failed)
	w.says(card.Plain(), "(Terraform)", "timed out after 10s", "The plan may be partly applied.", "Nothing is retried.")
	barrier.deserted()
	w.inState("prod", "app", "v1")
}
