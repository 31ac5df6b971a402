package demo

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
)

// regionRoot takes the number of days. Each folder that has it is an environment.
const regionRoot = `terraform {
  backend "local" {}
}

resource "terraform_data" "logs" {
  input = { keep_days = %d }
}
`

// mergeRegions opens five regions the first time, and changes them all after that. One is always unlike the others.
func (d *demo) mergeRegions(_ context.Context, who string) (string, error) {
	days := 30 * d.regionMerges.Add(1)
	change := fakegithub.Change{Message: fmt.Sprintf("Keep logs for %d days in every region", days), Write: map[string]string{
		"regions/eu/main.tf": fmt.Sprintf(regionRoot, 2*days),
	}}
	for _, region := range []string{"af", "ap", "sa", "us"} {
		change.Write["regions/"+region+"/main.tf"] = fmt.Sprintf(regionRoot, days)
	}
	_, err := d.repo.remote.Merge(fakegithub.PullRequest{Title: change.Message, Author: who, Commits: []fakegithub.Change{change}})
	return fmt.Sprintf("%s merges the pull request %q.", who, change.Message), err
}
