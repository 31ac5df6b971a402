package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

const readMembers permission = "Members: read"

// TeamMembers returns the accounts in a team and in its child teams. Someone who is only invited is not among them.
func (c *Client) TeamMembers(ctx context.Context, team policy.Team) ([]policy.Identity, error) {
	org, slug, _ := strings.Cut(string(team), "/")
	var installation *github.Installation
	if c.app != nil {
		var err error
		installation, _, err = c.apiOver(c.app).Apps.FindOrganizationInstallation(ctx, org)
		if statusOf(err) == http.StatusNotFound {
			return nil, fmt.Errorf("the App is not installed on an organization %s: check its name, or install the App there: %w", org, err)
		} else if err != nil {
			return nil, needs("find the App's installation on "+org, readMetadata, err)
		}
	}
	api := c.apiAs(installation.GetID())
	users, err := allPages(func(page *github.ListOptions) ([]*github.User, *github.Response, error) {
		return api.Teams.ListTeamMembersBySlug(ctx, org, slug, &github.TeamListTeamMembersOptions{ListOptions: *page})
	})
	if statusOf(err) == http.StatusNotFound {
		return nil, fmt.Errorf("GitHub does not show the team: check its name, and grant the organization's permission %q to the token or App: %w", readMembers, err)
	} else if err != nil {
		return nil, needs("list the team's members", readMembers, err)
	}
	members := make([]policy.Identity, len(users))
	for i, user := range users {
		members[i] = policy.Identity{Login: user.GetLogin(), ID: user.GetID()}
	}
	return members, nil
}
