package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestALockedEnvironmentOpensOnlyForAnAdmin(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"), merged("mika"))
	g.Env.LockedByRun = 7
	command := policy.Command{Action: policy.AskClear}
	if _, _, err := g.RunCommand(command, policy.Requester{Slack: "noor"}, policy.Past{Runs: []*policy.Run{r}}); err == nil {
		t.Error("an approver cleared it")
	}
	wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "Nobody knows how run 7 ended")
	_, _, err := g.RunCommand(command, policy.Requester{Slack: "ada"}, policy.Past{Runs: []*policy.Run{r}})
	must(t, err)
	decide(t, g, r, policy.Approve, "noor")
	wantState(t, r, policy.Approved)
}
