package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// reaches waits for the bot in this process to log that a run is in a state, which it does whatever Slack is doing.
func (w *world) reaches(run int64, state policy.State) {
	w.t.Helper()
	w.must(w.log.await(w.patient(), func(e entry) bool { return e.message == "run is "+string(state) && e.attrs["run"].Int64() == run }))
}

// saysOnce waits for a card's thread to say these things, and expects each of them only once.
func (w *world) saysOnce(card stage.Card, phrases ...string) {
	w.t.Helper()
	thread := w.threadReads(card, phrases...)
	for _, phrase := range phrases {
		if n := strings.Count(thread, phrase); n != 1 {
			w.t.Fatalf("the thread says %q %d times", phrase, n)
		}
	}
}

func TestWithSlackDownTheBotStartsAppliesAndCatchesUp(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.GitHub.SetDown(true) // keeps the approved run from starting
	w.click(noor, card, "Approve")
	w.reads(card, "GitHub cannot be asked")
	w.must(w.Stop())

	w.Slack.SetDown(true)
	w.GitHub.SetDown(false)
	w.restart()
	w.reaches(card.Run, policy.Applied)
	w.inState("prod", "app", "v1")
	if state := w.cardNow(card).State; state != policy.Approved {
		t.Fatalf("the card became %s while Slack was down", state)
	}

	w.Slack.SetDown(false)
	w.becomes(card, policy.Applied)
	w.saysOnce(card, "noor approved.", "Apply complete!", "✅ Applied.")
	w.refused(sam, card, "Approve", "already applied")
	w.hasCards(1)
}

func TestAnApplyWaitsForNoSlowOrRateLimitedSlack(t *testing.T) {
	w := newWorld(t, sample)
	w.Slack.RateLimit("chat.postMessage", 1, time.Second) // the stand-in fails the test if a pause is not kept
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)

	w.Slack.DropSockets()
	w.Slack.RateLimit("users.info", 1, time.Second)
	w.Slack.RateLimit("files.getUploadURLExternal", 1, time.Second)
	resume := w.Slack.Stall("chat.update")
	w.click(noor, card, "Approve")
	w.reaches(card.Run, policy.Applied)
	w.inState("prod", "app", "v1")
	if state := w.cardNow(card).State; state != policy.Waiting {
		t.Fatalf("the card became %s while Slack was stalled", state)
	}

	resume()
	w.becomes(card, policy.Applied)
	w.saysOnce(card, "noor approved.", "Apply complete!", "✅ Applied.")
	w.hasCards(1)
}

func TestAClickThatSlackCannotVouchForIsAnsweredWhenSlackIsBack(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.Slack.SetDown(true)
	w.says(w.answer(noor, func() {
		w.click(noor, card, "Approve")
		w.must(w.Slack.Wait(w.patient(), func() bool { return w.Slack.Calls("chat.postEphemeral") > 0 }))
		w.Slack.SetDown(false)
	}), "Slack could not confirm who you are, so nothing was done. Please try again.")
	w.inState("prod", "app", "")
}

func TestAPostThatSlackStoredWithoutSayingSoIsNotRepeated(t *testing.T) {
	w := newWorld(t, sample)
	w.Slack.Spoil("chat.postMessage", fakeslack.WithAnError, 1)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.threadReads(card, "The preview in full")

	w.Slack.Spoil("chat.postMessage", fakeslack.ByHangingUp, 2)
	w.apply(noor, card)
	w.saysOnce(card, "noor approved.", "The apply of digest", "✅ Applied.")
	w.omits(w.threadReads(card), "Applying digest")
	w.hasCards(1)
}

func TestACardThatLandsAfterItsSenderWasKilledIsNotRepeated(t *testing.T) {
	w := newWorld(t, sample)
	w.configure(stage.Settings{Environments: prodTerraform})
	resume := w.Slack.Stall("chat.postMessage")
	bot := w.boot()
	w.must(w.Slack.Wait(w.patient(), func() bool { return w.Slack.Stalled("chat.postMessage") == 1 }))
	w.crash(bot)

	w.boot()
	w.must(w.Slack.Wait(w.patient(), func() bool {
		return w.Slack.Calls("conversations.history") > 1 || w.Slack.Stalled("chat.postMessage") > 1
	}))
	resume()
	w.threadReads(w.next("prod", policy.Waiting), "The preview in full")
	w.hasCards(1)
}

func TestADeletedCardComesBackWithItsThread(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.threadReads(card, "The preview in full")

	w.Slack.DeleteMessage(card.Channel, card.TS)
	w.pass(15 * time.Minute)
	card = w.becomes(card, policy.Waiting)
	w.threadReads(card, "Terraform's plan", "The preview in full")

	// Deleted when only its thread has anything more to say.
	resume := w.Slack.Stall("files.getUploadURLExternal")
	w.apply(noor, card)
	w.must(w.Slack.Wait(w.patient(), func() bool { return w.Slack.Stalled("files.getUploadURLExternal") > 0 }))
	w.Slack.DeleteMessage(card.Channel, card.TS)
	resume()
	w.saysOnce(w.becomes(card, policy.Applied), "noor approved.", "Apply complete!", "✅ Applied.")
	w.hasCards(1)
	for _, m := range w.Slack.Messages(card.Channel) {
		if m.File == nil && m.Metadata == nil {
			t.Errorf("a reply was left in the channel: %s", m.Plain())
		}
	}
}

func TestALostWebhookAndARateLimitedGitHubOnlyDelay(t *testing.T) {
	w := newWorld(t, sample)
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.serve(prodTerraform)
	w.next("prod", policy.Waiting)

	w.GitHub.SendWebhooksTo("")
	w.GitHub.RateLimit(1<<30, time.Second)
	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2")})
	_, err := w.AwaitCard(w.patient(), func(c stage.Card) bool {
		return c.State == policy.Planning && hasAll(c.Plain(), []string{"GitHub cannot be asked", "rate limit"})
	})
	w.must(err)

	w.GitHub.RateLimit(0, 0)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "#1 Release v2 (mika)")
	w.GitHub.SendWebhooksTo(w.Server.URL() + "/github/webhook")
	w.GitHub.Redeliver()
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.hasCards(2)
}
