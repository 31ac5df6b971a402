package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func verifyThenPromote(s *story) {
	setQueue := func(from, to string) {
		s.step(func() error { return s.datacenter.replace("broker/stg-queue-1", from, to) })
	}
	s.say("One of stg's queues stops, and nobody notices.")
	setQueue("ready", "stopped")
	s.happen(stage.Mika, (*demo).mergeQueue)
	s.card("prod", policy.Waiting, "which has not applied")
	s.card("stg", policy.Waiting)
	s.click(stage.Sam, "Approve")
	s.edited("The verification failed")
	s.changed(disks{"broker/stg-queue-2": "ready"})
	stg := s.current
	s.card("prod", policy.Waiting, "whose verification failed")
	prod := s.current

	s.say("sam starts the queue again.")
	setQueue("stopped", "ready")
	s.changed(disks{"broker/stg-queue-1": "ready"})
	s.current = stg
	s.click(stage.Sam, "Verify again")
	s.edited("Verified by queues")
	s.current = prod
	s.edited("waiting for approval")
	s.skip(3 * time.Minute)
	s.replied("Reminder")

	s.click(stage.Noor, "Approve for later")
	s.fillIn(stage.Noor, s.Now().Add(2*time.Minute).UTC().Format(time.RFC3339))
	s.edited("Approved for later")
	s.untouched()
	s.skip(2 * time.Minute)
	s.applied()
	s.changed(disks{"broker/prod-queue-2": "ready"})
}

// skip moves the bot's clock.
func (s *story) skip(d time.Duration) {
	s.say(fmt.Sprintf("The demo moves its clock on by %.0f minutes.", d.Minutes()))
	s.Advance(d)
}

// replied waits for the card's thread to gain a message with this phrase, and shows it.
func (s *story) replied(phrase string) {
	s.step(func() error {
		return s.Slack.Wait(s.ctx, func() bool {
			thread := s.Slack.Thread(s.current.Channel, s.current.TS)
			i := slices.IndexFunc(thread, func(reply fakeslack.Message) bool { return strings.Contains(reply.Plain(), phrase) })
			if i >= 0 {
				s.out.box("the card's thread", terminal.Yellow, thread[i].Plain())
			}
			return i >= 0
		})
	})
}
