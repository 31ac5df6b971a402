package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func (w *world) approveIn(who string, card stage.Card, wait time.Duration) stage.Card {
	w.t.Helper()
	w.click(who, card, "Approve for later", w.Now().Add(wait).Format(time.RFC3339))
	return w.reads(card, "prod · scheduled", "[ Cancel ]")
}

func (w *world) timesInThread(card stage.Card, phrase string) int {
	return strings.Count(wordsOf(w.Slack.Thread(card.Channel, card.TS)), phrase)
}

func TestAnApprovalForLaterAppliesAtItsTimeIfItStillStands(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.click(mika, card, "Approve for later")
	mistakes, err := w.Slack.Submit(w.patient(), stage.SlackID(mika), w.Now().Add(25*time.Hour).Format(time.RFC3339))
	w.must(err)
	w.says(strings.Join(mistakes, ""), "expires on")

	w.approveIn(sam, card, 2*time.Hour)
	w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2")})
	w.says(w.becomes(card, policy.Superseded).Plain(), "The approval for later by sam is cancelled")
	w.threadReads(card, "@sam Your approval for later is cancelled", "is newer")

	card = w.approveIn(sam, w.next("prod", policy.Waiting), 2*time.Hour)
	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(sam), Name: sam, Deleted: true})
	w.pass(2 * time.Hour)
	card = w.reads(card, "waiting for approval", "sam no longer counts")

	card = w.approveIn(noor, card, 2*time.Hour)
	w.restart()
	w.pass(time.Hour)
	w.says(w.slash(mika, "status prod"), "scheduled")
	w.inState("prod", "app", "")

	w.Slack.SetDown(true) // so that nobody can say whether noor is still a member
	w.pass(time.Hour)
	w.must(w.log.await(w.patient(), func(entry) bool {
		run, err := w.Server.Pipeline().Store.Run(t.Context(), card.Run)
		return err == nil && strings.Contains(run.Delay, "Waiting for Slack")
	}))
	w.inState("prod", "app", "")
	w.Slack.SetDown(false)
	w.reaches(card.Run, policy.Applied)
	w.inState("prod", "app", "v2")
}

func TestACardIsRecalledTwiceAndThenApprovedForAfterAFreeze(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.pass(4 * time.Hour)
	w.threadReads(card, "Reminder", "Needs 1 approval: @mika @noor @sam")
	w.restart()
	w.pass(19 * time.Hour)
	w.threadReads(card, "About to expire")

	w.slash(mika, "freeze prod incident 42")
	card = w.reads(card, "prod · frozen")
	w.click(noor, card, "Approve after the freeze")
	_, err := w.Slack.Submit(w.patient(), stage.SlackID(noor))
	w.must(err)
	w.reads(card, "prod · scheduled", "when the freeze ends")
	w.inState("prod", "app", "")
	w.slash(sam, "unfreeze prod")
	w.becomes(card, policy.Applied)
	w.inState("prod", "app", "v1")

	w.threadReads(card, "Applied.")
	if got := w.timesInThread(card, "⏰"); got != 2 {
		t.Errorf("got %d reminders, want 2", got)
	}
}
