package demo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

const networkFile = "terraform/network.tf"

func (d *demo) mergeFirewall(_ context.Context, who string) (string, error) {
	const inside, anywhere = `"10.0.0.0/8"`, `"0.0.0.0/0"`
	return d.repo.merge(who, networkFile, func(old string) (string, string, error) {
		if strings.Contains(old, anywhere) {
			return strings.Replace(old, anywhere, inside, 1), "Close the database again", nil
		}
		return strings.Replace(old, inside, anywhere, 1), "Let the reports reach the database", nil
	})
}

func (d *demo) mergeRange(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, networkFile, bump(`triggers_replace = "10.`, "Move the network to 10.%d.0.0/16"))
}

func (d *demo) mergeRename(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, networkFile, func(old string) (string, string, error) {
		from, to := "database_firewall", "db_firewall"
		if !strings.Contains(old, from) {
			from, to = to, from
		}
		return strings.ReplaceAll(old, from, to), "Rename the firewall to " + to, nil
	})
}

func riskyChange(s *story) {
	s.happen(stage.Mika, (*demo).mergeFirewall)
	s.card("prod", policy.Waiting, "1 risk", "opens port 5432 to the internet", "10.0.0.0/8 → 0.0.0.0/0", "check.database_is_private fails")
	s.asked(stage.Noor, "Approve", "opens port 5432 to the internet")
	s.say("noor goes back, and asks mika to think again.")
	s.happen(stage.Mika, (*demo).mergeFirewall)
	s.card("prod", policy.Unneeded)
	s.untouched()
}

func cascade(s *story) {
	s.happen(stage.Mika, (*demo).mergeRange)
	s.card("prod", policy.Waiting, "terraform_data.network is replaced because triggers_replace changed, and 2 more with it")
	s.click(stage.Noor, "Allow destroy")
	s.fillIn(stage.Noor, "prod", "The old range clashes with the office")
	s.edited("Allowed to be destroyed: 3")
	s.click(stage.Noor, "Approve")
	s.applied()
}

// asked shows the question that Slack asks before it sends a click, and expects this phrase in it.
func (s *story) asked(who, button, phrase string) {
	s.step(func() error {
		buttons := s.current.Layout().Buttons()
		i := slices.IndexFunc(buttons, func(b blockkit.Button) bool { return b.Label == button && b.Question != nil })
		if i < 0 {
			return errors.New(button + " should ask for confirmation")
		}
		question := buttons[i].Question
		s.out.paragraph(terminal.Bold, who+" presses "+button+".")
		s.out.box(question.Title, terminal.Red, question.Body.Plain())
		return says("the question", question.Body.Plain(), phrase)
	})
}
