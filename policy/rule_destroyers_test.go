package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestOnlyDestroyersAllowADestroyAndTheyApproveNothing(t *testing.T) {
	g := newGate()
	g.Rules.Destroyers = []string{"kim", "mika"}
	r := previewed(t, g, planOf("delete"), merged("mika"))
	if called := g.Judge(r).Called(r); len(called) != 3 || called[0].Name != "kim" {
		t.Errorf("called are %v, want kim and then the approvers", called)
	}
	wantRefusal(t, g, r, clickOn(r, "noor", policy.AllowDestroy), "destroy.approvers to allow. Ask kim.")
	wantRefusal(t, g, r, clickOn(r, "mika", policy.AllowDestroy), "second person")
	decide(t, g, r, policy.AllowDestroy, "kim")
	wantRefusal(t, g, r, clickOn(r, "kim", policy.Approve), "not an approver")

	without := g
	without.Rules.Destroyers = []string{"mika"}
	wantRefusal(t, without, r, clickOn(r, "noor", policy.Approve), "Nobody can allow the destroy")
	decide(t, g, r, policy.Approve, "noor")
	wantState(t, r, policy.Approved)
}

func TestAnEmptyTeamOfDestroyersDoesNotFallBackOnTheApprovers(t *testing.T) {
	g := newGate()
	g.Rules.Teams.Destroyers = []policy.Team{platform}
	g.Rules = g.Rules.WithMembers(nil)
	r := previewed(t, g, planOf("delete"), merged("mika"))
	wantRefusal(t, g, r, clickOn(r, "noor", policy.AllowDestroy), "destroy.approvers")
}
