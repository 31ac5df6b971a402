package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestWhatSlackRefusesAsTooLongIsShortened(t *testing.T) {
	w := newWorld(t, sample)
	w.Slack.Fail("chat.postMessage", "msg_blocks_too_long", 2)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.threadReads(card, "The preview in full")

	w.Slack.Fail("chat.postEphemeral", "msg_too_long", 1)
	w.refused(lee, card, "Approve", "Shortened, as Slack refused its length.")

	w.Slack.Fail("chat.update", "msg_blocks_too_long", 1)
	w.click(noor, card, "Discard")
	w.reads(card, "discarded", "Shortened, as Slack refused its length.")
}
