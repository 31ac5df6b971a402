package policy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// Mika, Noor and Sam approve, Ada is an admin, and Lee and Kim are neither. Each Slack id is the name.
var everyone = []string{"mika", "noor", "sam", "ada", "lee", "kim"}

func newGate() policy.Gate {
	g := policy.Gate{
		Rules:    policy.Rules{Approvers: []string{"mika", "noor", "sam"}, Admins: []string{"ada"}, Approvals: 1, Expires: time.Hour},
		Accounts: policy.Accounts{},
		Env:      &policy.Environment{Name: "prod", LastRun: 1, Noticed: policy.Version{Commit: "head", Settings: "settings"}},
		Now:      time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	for i, name := range everyone {
		g.Rules.People = append(g.Rules.People, policy.Person{Name: name, Logins: []string{name}, Slack: name, Emails: []string{name + "@example.com"}})
		g.Accounts[name] = int64(i + 1)
	}
	return g
}

func merged(authors ...string) policy.Commit {
	c := policy.Commit{SHA: "by " + strings.Join(authors, ", "), Origin: policy.Merged}
	for _, login := range authors {
		c.Authors = append(c.Authors, policy.Identity{Login: login})
	}
	return c
}

func pushed(author string) policy.Commit {
	c := merged(author)
	c.Origin = policy.Pushed
	return c
}

func planOf(actions ...string) policy.PreviewResult {
	return policy.PreviewResult{Plan: &policy.Plan{Changes: []policy.Change{{Address: "aws_instance.web", Actions: actions}}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// previewed takes a new run as far as it goes without people: to held, waiting or unneeded.
func previewed(t *testing.T, g policy.Gate, ev policy.PreviewResult, commits ...policy.Commit) *policy.Run {
	t.Helper()
	r := g.Start(policy.CodeChanged, "")
	r.ID = 1
	must(t, g.Trace(r, commits, policy.Scope{Terraform: true}, nil))
	if r.State == policy.Planning {
		must(t, g.Preview(r, ev, policy.SavedHashes{}))
	}
	return r
}

func clickOn(r *policy.Run, who string, action policy.Action) policy.Click {
	return policy.Click{Action: action, Run: r.ID, Seen: r.Seen(), Slack: who, Reason: "checked", Typed: "prod"}
}

func decide(t *testing.T, g policy.Gate, r *policy.Run, action policy.Action, people ...string) {
	t.Helper()
	for _, who := range people {
		_, err := g.Decide(r, clickOn(r, who, action))
		must(t, err)
	}
}

// wantRefusal also expects the refusal to leave no trace on the run.
func wantRefusal(t *testing.T, g policy.Gate, r *policy.Run, c policy.Click, why string) {
	t.Helper()
	state, decisions := r.State, len(r.Decisions)
	next, err := g.Decide(r, c)
	if refusal, ok := errors.AsType[policy.Refusal](err); !ok || !strings.Contains(string(refusal), why) {
		t.Errorf("%s by %s: got %v, want a refusal that says %q", c.Action, c.Slack, err, why)
	}
	if next != nil || r.State != state || len(r.Decisions) != decisions {
		t.Errorf("%s by %s changed the run", c.Action, c.Slack)
	}
}

func wantState(t *testing.T, r *policy.Run, want policy.State) {
	t.Helper()
	if r.State != want {
		t.Fatalf("the run is %s, want %s", r.State, want)
	}
}

func permitted(g policy.Gate, r *policy.Run, action policy.Action) string {
	return strings.Join(slices.DeleteFunc(append(slices.Clone(everyone), "stranger"), func(who string) bool {
		_, err := g.Permit(r, clickOn(r, who, action))
		return err != nil
	}), " ")
}

func TestRightsTable(t *testing.T) {
	failedPreview := policy.PreviewResult{Preview: &policy.Preview{Problem: policy.PlaybookFailed}}
	for _, test := range []struct {
		action           policy.Action
		evidence         policy.PreviewResult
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
		r := previewed(t, g, test.evidence, commit)
		if got := permitted(g, r, test.action); got != test.want {
			t.Errorf("%s with %v is open to %q, want %q", test.action, g.Judge(r).Findings, got, test.want)
		}
		g.Rules.SelfApproval = true
		if got := permitted(g, r, test.action); got != test.wantIfSelf {
			t.Errorf("with self_approval, %s with %v is open to %q, want %q", test.action, g.Judge(r).Findings, got, test.wantIfSelf)
		}
	}
}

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

func TestAcceptIsRememberedForEachCommit(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"), pushed("mika"), pushed("noor"))
	decide(t, g, r, policy.Accept, "mika")
	wantState(t, r, policy.Held)
	wantRefusal(t, g, r, clickOn(r, "mika", policy.Accept), "second person")
	decide(t, g, r, policy.Discard, "mika")

	r = previewed(t, g, planOf("update"), pushed("mika"), pushed("noor"), merged("sam"))
	wantState(t, r, policy.Held)
	decide(t, g, r, policy.Accept, "noor")
	wantState(t, r, policy.Planning)
}

func TestAskingForAnEmptyRangeMakesAnAuthor(t *testing.T) {
	g := newGate()
	r := previewed(t, g, planOf("update"))
	r.AskedBy = "noor"
	if got := permitted(g, r, policy.Approve); got != "mika sam" {
		t.Errorf("%q may approve", got)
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
