package policy_test

import (
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestRightsTable(t *testing.T) {
	failedPreview := policy.PreviewResult{Preview: &policy.Preview{Problem: policy.PlaybookFailed}}
	for _, test := range []struct {
		action           policy.Action
		result           policy.PreviewResult
		origin           policy.Origin
		want, wantIfSelf string // for a commit by Mika and Lee
	}{
		{policy.Approve, planOf("update"), policy.Merged, "noor sam", "mika noor sam"},
		{policy.AllowDestroy, planOf("delete"), policy.Merged, "noor sam", "mika noor sam"},
		{policy.Waive, failedPreview, policy.Merged, "noor sam", "mika noor sam"},
		{policy.Accept, planOf("update"), policy.Pushed, "noor sam ada", "mika noor sam ada"},
		{policy.Discard, planOf("update"), policy.Merged, "mika noor sam ada lee", "mika noor sam ada lee"},
		{policy.PlanAgain, planOf("update"), policy.Merged, "mika noor sam ada lee", "mika noor sam ada lee"},

		// While a hold stands, Approve is refused and not kept for later; and no button lifts another's hold.
		{policy.Approve, planOf("delete"), policy.Merged, "", ""},
		{policy.Approve, planOf("teleport"), policy.Merged, "", ""},
		{policy.Approve, failedPreview, policy.Merged, "", ""},
		{policy.Approve, planOf("update"), policy.Pushed, "", ""},
		{policy.Approve, planOf("update"), policy.Unverified, "", ""},
		{policy.Approve, planOf("update"), policy.Rewritten, "", ""},
		{policy.Waive, planOf("delete"), policy.Merged, "", ""},
		{policy.Waive, planOf("update"), policy.Pushed, "", ""},
		{policy.AllowDestroy, failedPreview, policy.Merged, "", ""},
		{policy.Accept, planOf("delete"), policy.Merged, "", ""},
	} {
		g, commit := newGate(), merged("mika", "lee")
		commit.Origin = test.origin
		r := previewed(t, g, test.result, commit)
		if got := permitted(g, r, test.action); got != test.want {
			t.Errorf("%s with %v is open to %q, want %q", test.action, g.Judge(r).Findings, got, test.want)
		}
		g.Rules.SelfApproval = true
		if got := permitted(g, r, test.action); got != test.wantIfSelf {
			t.Errorf("with self_approval, %s with %v is open to %q, want %q", test.action, g.Judge(r).Findings, got, test.wantIfSelf)
		}
	}
}

func TestRefusedClicks(t *testing.T) {
	for why, spoil := range map[string]func(*policy.Gate, *policy.Click){
		"another version":      func(_ *policy.Gate, c *policy.Click) { c.Seen = "an older digest" },
		"needs a reason":       func(_ *policy.Gate, c *policy.Click) { c.Reason = " \n" },
		"Type prod":            func(_ *policy.Gate, c *policy.Click) { c.Typed = "stg" },
		"don't know who":       func(_ *policy.Gate, c *policy.Click) { c.Slack = "stranger" },
		"not an approver":      func(_ *policy.Gate, c *policy.Click) { c.Slack = "ada" },
		"has expired":          func(g *policy.Gate, _ *policy.Click) { g.Now = g.Now.Add(time.Hour) },
		"Nobody can allow":     func(g *policy.Gate, _ *policy.Click) { g.Rules.Destroy.Never = []string{"aws_instance.*"} },
		"nothing left to lift": func(g *policy.Gate, _ *policy.Click) { g.Rules.Destroy.Allow = []string{"aws_instance.*"} },
	} {
		g := newGate()
		r := previewed(t, g, planOf("delete"), merged("mika"))
		c := clickOn(r, "noor", policy.AllowDestroy)
		spoil(&g, &c)
		wantRefusal(t, g, r, c, why)
	}
}
