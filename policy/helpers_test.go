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
func previewed(t *testing.T, g policy.Gate, result policy.PreviewResult, commits ...policy.Commit) *policy.Run {
	t.Helper()
	r := g.Start(policy.CodeChanged, "")
	r.ID = 1
	must(t, g.Trace(r, commits, policy.Scope{Terraform: true}, nil))
	if r.State == policy.Planning {
		must(t, g.Preview(r, result, policy.SavedHashes{}))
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

// approved is Mika's replacement, which Sam allowed and Noor approved.
func approved(t *testing.T, g policy.Gate) *policy.Run {
	t.Helper()
	r := previewed(t, g, planOf("delete", "create"), merged("mika"))
	decide(t, g, r, policy.AllowDestroy, "sam")
	decide(t, g, r, policy.Approve, "noor")
	wantState(t, r, policy.Approved)
	return r
}

// topics lists the findings that stand, in order, as "level topic, …".
func topics(g policy.Gate, r *policy.Run) string {
	var all []string
	for _, f := range g.Judge(r).Findings {
		all = append(all, string(f.Level)+" "+string(f.Topic))
	}
	return strings.Join(all, ", ")
}
