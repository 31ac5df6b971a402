package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

const platform policy.Team = "acme/platform"

func withTeam(g policy.Gate, m policy.Membership) policy.Gate {
	g.Rules = policy.Rules{People: g.Rules.People, Approvals: 1, Expires: time.Hour, Teams: policy.Teams{Approvers: []policy.Team{platform}}}
	m.Team = platform
	g.Rules = g.Rules.WithMembers(map[policy.Team]policy.Membership{platform: m})
	return g
}

func TestATeamsApprovalEndsWithTheMembership(t *testing.T) {
	for name, later := range map[string]policy.Membership{
		"left":       {People: []string{"mika", "sam"}},
		"unreadable": {Problem: "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			g := withTeam(newGate(), policy.Membership{People: []string{"mika", "noor"}})
			r := previewed(t, g, planOf("update"), merged("mika"))
			wantRefusal(t, g, r, clickOn(r, "mika", policy.Approve), "second person")
			wantRefusal(t, g, r, clickOn(r, "sam", policy.Approve), "not an approver")
			decide(t, g, r, policy.Approve, "noor")
			wantState(t, r, policy.Approved)
			if claimed, err := withTeam(g, later).Claim(r, nil); claimed || err != nil {
				t.Errorf("claimed is %t, with %v", claimed, err)
			}
			wantState(t, r, policy.Waiting)
		})
	}
}

func TestATeamsMembersAreKnownByTheirPinnedAccounts(t *testing.T) {
	g := newGate()
	accounts := []policy.Identity{{Login: "renamed", ID: g.Accounts["noor"]}, {Login: "sam", ID: 999}, {Login: "lee"}}
	if got := g.PeopleAmong(accounts, []string{"ada", "stranger"}); !slices.Equal(got, []string{"noor", "ada"}) {
		t.Errorf("got %v", got)
	}
}
