package scenario

import (
	"os"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestSlackIsAskedAgainWhileAnApprovedRunWaits(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.GitHub.SetDown(true)
	w.click(noor, card, "Approve")
	w.reads(card, "GitHub cannot be asked")

	w.pass(20 * time.Minute)
	run, err := w.Server.Pipeline().Store.Run(w.patient(), card.Run)
	if w.must(err); w.Now().Sub(run.MembersVerifiedAt) > patience {
		t.Errorf("Slack's word is %s old, which a worker would not take", w.Now().Sub(run.MembersVerifiedAt))
	}

	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(noor), Name: noor, Deleted: true})
	w.pass(2 * time.Minute)
	w.threadReads(w.becomes(card, policy.Waiting), "no longer a full member")
}

// A node that cannot ask Slack at the apply is in the place of a worker.
func TestALongRecheckCostsNoApproval(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/inventory.sh": inventoryScript(waitAtTheBarrier)}))
	w.serve("  prod: {approvers: [noor], ansible: {dir: ansible, inventory: inventory.sh}}")
	card := w.next("prod", policy.Waiting)
	barrier := w.raiseBarrier()
	w.click(noor, card, "Approve")
	barrier.reached()
	w.pass(20 * time.Minute)

	w.Slack.SetDown(true)
	w.must(os.Remove(w.hostFile("barrier")))
	w.must(barrier.pipe.Close())
	w.reaches(card.Run, policy.Applied)
	w.Slack.SetDown(false)
	w.onHost("web1-motd", "hello")
}
