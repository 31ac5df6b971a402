package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestWhoCountsAsAnAuthor(t *testing.T) {
	by := func(who policy.Identity) policy.Commit {
		return policy.Commit{Origin: policy.Merged, Authors: []policy.Identity{who}, Mergers: []policy.Identity{{Login: "sam"}}}
	}
	for name, test := range map[string]struct {
		author policy.Identity
		setUp  func(*policy.Gate)
		want   string
	}{
		"a login in another case": {author: policy.Identity{Login: "MIKA"}, want: "noor sam"},
		"a renamed account":       {author: policy.Identity{ID: 1, Login: "mika-2"}, want: "noor sam"},
		"an e-mail address":       {author: policy.Identity{Email: "Mika@Example.com"}, want: "noor sam"},
		"an outsider":             {author: policy.Identity{ID: 99, Login: "robin"}, want: "mika noor sam"},
		"a second account": {policy.Identity{Login: "noor-work"}, func(g *policy.Gate) {
			g.Rules.People[1].Logins, g.Accounts["noor-work"] = []string{"noor", "noor-work"}, 50
		}, "mika sam"},
		"bar_merger":                    {policy.Identity{Login: "mika"}, func(g *policy.Gate) { g.Rules.BarMerger = true }, "noor"},
		"a login that GitHub lacks":     {policy.Identity{ID: 99, Login: "nooor"}, func(g *policy.Gate) { delete(g.Accounts, "noor") }, "mika sam"},
		"no account, unknown is a hold": {policy.Identity{Email: "x@example.com"}, func(g *policy.Gate) { g.Rules.HoldUnknownAuthors = true }, ""},
	} {
		g := newGate()
		if test.setUp != nil {
			test.setUp(&g)
		}
		if got := permitted(g, previewed(t, g, planOf("update"), by(test.author)), policy.Approve); got != test.want {
			t.Errorf("%s: %q may approve, want %q", name, got, test.want)
		}
	}
}

func TestEachCommitNeedsItsOwnCover(t *testing.T) {
	for name, test := range map[string]struct {
		approvals int
		commits   []policy.Commit
		approvers []string // the last one opens the gate
	}{
		"one second person":            {1, []policy.Commit{merged("mika")}, []string{"noor"}},
		"two authors cover each other": {1, []policy.Commit{merged("mika"), merged("noor")}, []string{"mika", "noor"}},
		"a third covers both":          {1, []policy.Commit{merged("mika"), merged("noor")}, []string{"sam"}},
		"two approvals":                {2, []policy.Commit{merged("mika")}, []string{"noor", "sam"}},
		"two approvals of two authors": {2, []policy.Commit{merged("mika"), merged("noor")}, []string{"sam", "mika", "noor"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			g.Rules.Approvals = test.approvals
			r := previewed(t, g, planOf("update"), test.commits...)
			for i, who := range test.approvers {
				wantState(t, r, policy.Waiting)
				if i > 0 {
					wantRefusal(t, g, r, clickOn(r, test.approvers[0], policy.Approve), "counts once")
				}
				decide(t, g, r, policy.Approve, who)
			}
			wantState(t, r, policy.Approved)
		})
	}
}

func TestLiftingAHoldNeedsTheSameCover(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("create", "delete"), merged("mika"), merged("noor"))
	decide(t, g, r, policy.AllowDestroy, "mika")
	wantRefusal(t, g, r, clickOn(r, "mika", policy.AllowDestroy), "already")
	wantRefusal(t, g, r, clickOn(r, "sam", policy.Approve), "Allow destroy")
	decide(t, g, r, policy.AllowDestroy, "noor")
	wantState(t, r, policy.Waiting)
	decide(t, g, r, policy.Approve, "sam")
	wantState(t, r, policy.Approved)

	again := previewed(t, g, planOf("create", "delete"), merged("mika"), merged("noor"))
	wantRefusal(t, g, again, clickOn(again, "sam", policy.Approve), "Allow destroy")
}

func TestAskingForAnEmptyRangeMakesAnAuthor(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"))
	r.AskedBy = "noor"
	if got := permitted(g, r, policy.Approve); got != "mika sam" {
		t.Errorf("%q may approve", got)
	}
}
