package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// groupsScope is used only if the configuration names a user group.
const groupsScope = "usergroups:read"

// GroupMembers returns the ids in a user group, or a policy.Refusal if Slack will not say. A disabled group has none.
func (b *Bot) GroupMembers(ctx context.Context, group policy.Team) (ids []string, err error) {
	err = b.callSoon(ctx, "usergroups.users.list", verifyTimeout, func(ctx context.Context) (err error) {
		ids, err = b.client.GetUserGroupMembersContext(ctx, string(group), slack.GetUserGroupMembersOptionTeamID(b.workspace.TeamID))
		return err
	})
	switch {
	case refusedWith(err, "missing_scope"):
		return nil, policy.Refusal("Slack says missing_scope: add " + groupsScope + " under the app's OAuth & Permissions, and reinstall the app")
	case permanent(err):
		return nil, policy.Refusal(fmt.Sprintf("Slack does not show the group (%v): check its id, and that the workspace's plan has user groups", err))
	default:
		return ids, err
	}
}

func (e *examination) checkGroup(ctx context.Context, group policy.Team, people []config.Person) {
	if e.lost {
		return
	}
	note := e.About(checkup.People, string(group))
	ids, err := e.bot.GroupMembers(ctx, group)
	if err != nil {
		note.Fail("it grants nothing: %v", err)
		return
	}
	members := slices.DeleteFunc(slices.Clone(people), func(p config.Person) bool { return !slices.Contains(ids, string(p.Slack)) })
	note.Members(len(ids), len(members))
}
