package demo

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
)

// regionRoot takes the number of days. Each folder that has it is an environment.
const regionRoot = `terraform {
  backend "local" {}
}

resource "terraform_data" "logs" {
  input = { keep_days = %d }
}
`

const archive = `
resource "terraform_data" "archive" {
  input = terraform_data.logs.input
}
`

// mergeRegions opens four regions the first time, and changes them all after that. One is always unlike the others.
func (d *demo) mergeRegions(_ context.Context, who string) (string, error) {
	days := 30 * d.regionMerges.Add(1)
	root := fmt.Sprintf(regionRoot, days)
	change := fakegithub.Change{
		Message: fmt.Sprintf("Keep logs for %d days in every region", days),
		Write:   map[string]string{"regions/eu/main.tf": root + archive},
	}
	for _, region := range []string{"ap", "sa", "us"} {
		change.Write["regions/"+region+"/main.tf"] = root
	}
	_, err := d.repo.remote.Merge(fakegithub.PullRequest{Title: change.Message, Author: who, Commits: []fakegithub.Change{change}})
	return fmt.Sprintf("%s merges the pull request %q.", who, change.Message), err
}

// team is on GitHub, and its members are the approvers.
const team = "acme/platform"

var founders = []string{stage.Mika, stage.Noor, stage.Sam}

func (d *demo) flipTeam(_ context.Context, who string) (string, error) {
	if d.teamChanges.Add(1)%2 == 0 {
		d.GitHub.SetTeam(team, founders...)
		return who + " removes lee from the GitHub team " + team + ".", nil
	}
	d.GitHub.SetTeam(team, append([]string{stage.Lee}, founders...)...)
	return who + " adds lee to the GitHub team " + team + ".", nil
}

func oneCardForRegions(s *story) {
	s.happen(stage.Mika, (*demo).mergeRegions)
	s.say(`The configuration has one template, "logs-{region}", so each new folder is an environment.`)
	s.mergeCard(terminal.Yellow, "Unlike the others: logs-eu", "3 alike", "Approve all covers 4 environments")
}

// approversByTeam goes on with the card of the chapter before it.
func approversByTeam(s *story) {
	s.refused(stage.Lee, "Approve all", "approver")
	s.happen(stage.Sam, (*demo).flipTeam)
	s.say("Nobody has to touch plangate's configuration, since it reads the team at each click.")
	s.click(stage.Lee, "Approve all")
	s.mergeCard(terminal.Green, "4 environments · applied", "lee approved 4 environments")
}

// mergeCard shows the newest merge's card once it has these phrases.
func (s *story) mergeCard(border terminal.Style, phrases ...string) {
	s.step(func() error {
		defer s.waitsFor("the regions")()
		card, err := s.AwaitMerge(s.ctx, phrases...)
		s.current = stage.Card{Message: card}
		s.out.box("#deploys", border, card.Plain())
		return err
	})
}
