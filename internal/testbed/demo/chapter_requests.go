package demo

import (
	"fmt"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func canaryAndRollback(s *story) {
	s.happen(stage.Noor, (*demo).mergeRelease)
	s.card("prod", policy.Waiting, "Render shop.conf")
	s.types(stage.Mika, "plan prod --limit web1")
	s.card("prod", policy.Waiting, "Partial run, asked for by mika")
	s.refused(stage.Mika, "Approve", "You asked for this run")
	s.click(stage.Sam, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 3", "web2/shop.conf": "release = 2"})
	s.card("prod", policy.Waiting, "The remainder of run", "Render shop.conf (web2)")

	s.say("The canary does badly, so the remainder is never approved.")
	s.types(stage.Noor, "rollback prod")
	s.card("prod", policy.Waiting, "Rollback to", "A rollback cannot undo")
	s.click(stage.Mika, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 2"})
	s.say("prod now stays rolled back. The card of the next merge will say that it brings that release back.")
}

func replaceAndDestroy(s *story) {
	allow := func(reason string) {
		s.click(stage.Noor, "Allow destroy")
		s.fillIn(stage.Noor, "stg", reason)
		s.edited("noor allowed the destroy")
		s.click(stage.Noor, "Approve")
		s.applied()
	}
	s.step(func() error { return s.datacenter.replace("broker/stg-queue-1", "ready", "stuck") })
	s.changed(disks{"broker/stg-queue-1": "stuck"})
	s.types(stage.Mika, "plan stg --replace module.queues.terraform_data.queue[0]")
	s.card("stg", policy.Waiting, "Forced replacement, asked for by mika")
	allow("It is stuck")
	s.edited("Verified by queues")
	s.changed(disks{"broker/stg-queue-1": "ready"})

	s.types(stage.Mika, "unlock stg")
	s.card("stg", policy.Unneeded, "The state is not locked")
	s.say("Had it been, the card would show the lock's ID, holder and age, for a second person to confirm.")

	s.types(stage.Sam, "destroy stg")
	s.card("stg", policy.Waiting, "Destroys all of stg, asked for by sam")
	s.refused(stage.Sam, "Allow destroy", "You asked for this run")
	allow("stg is retired")
}

// types has someone ask for a run.
func (s *story) types(who, text string) {
	s.step(func() error {
		s.out.paragraph(terminal.Bold, fmt.Sprintf("%s types /plangate %s.", who, text))
		return s.Slack.Command(s.ctx, stage.SlackID(who), stage.Channel, text)
	})
}
