package policy_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestClaimChecksEveryRuleAgain(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*policy.Gate)
		voided    string
		want      policy.State
	}{
		"nothing changed":           {want: policy.Applying},
		"a bystander left Slack":    {voided: "lee", want: policy.Applying},
		"the approver left Slack":   {voided: "noor", want: policy.Waiting},
		"the allower left Slack":    {voided: "sam", want: policy.Waiting},
		"it expired":                {meanwhile: func(g *policy.Gate) { g.Now = g.Now.Add(time.Hour) }, want: policy.Expired},
		"more approvals are needed": {meanwhile: func(g *policy.Gate) { g.Rules.Approvals = 2 }, want: policy.Waiting},
		"the approver was removed":  {meanwhile: func(g *policy.Gate) { g.Rules.Approvers = []string{"mika", "sam"} }, want: policy.Waiting},
		"the allower was removed":   {meanwhile: func(g *policy.Gate) { g.Rules.Approvers = []string{"mika", "noor"} }, want: policy.Waiting},
		"the approver's id changed": {meanwhile: func(g *policy.Gate) { g.Rules.People[1].Slack = "other" }, want: policy.Waiting},
		"the approver is the author": {
			meanwhile: func(g *policy.Gate) { g.Rules.People[1].Logins = []string{"noor", "mika"} }, want: policy.Waiting,
		},
		"destroy.never grew":     {meanwhile: func(g *policy.Gate) { g.Rules.Destroy.Never = []string{"*.web"} }, want: policy.Waiting},
		"the environment locked": {meanwhile: func(g *policy.Gate) { g.Env.LockedByRun = 7 }, want: policy.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			r := approved(t, g)
			if test.meanwhile != nil {
				test.meanwhile(&g)
			}
			claimed, err := g.Claim(r, map[string]string{test.voided: "deactivated"})
			must(t, err)
			if wantState(t, r, test.want); claimed != (test.want == policy.Applying) {
				t.Errorf("claimed = %t", claimed)
			}
			if r.State == policy.Waiting && newGate().Judge(r).Missing != 1 {
				t.Error("the approval would count again if the rules changed back")
			}
		})
	}
}

func TestTheDigestCoversTheReviewAndTheServersFiles(t *testing.T) {
	for name, edit := range map[string]func(*policy.Run){
		"review":       func(r *policy.Run) { r.Review = &policy.Review{OtherCode: true} },
		"server files": func(r *policy.Run) { r.ServerFiles = []policy.ServerFile{{Path: "/etc/prod.tfvars"}} },
		"asker":        func(r *policy.Run) { r.AskedBy = "sam" },
		"format":       func(r *policy.Run) { r.Format = 0 },
	} {
		r := previewed(t, newGate(), planOf("update"), merged("mika"))
		edit(r)
		if r.DigestOf(policy.SavedHashes{}, r.Settings) == r.Digest {
			t.Errorf("the %s is outside the digest", name)
		}
	}
}

func TestTheDigestSurvivesStorageAndNothingElse(t *testing.T) {
	saved := policy.SavedHashes{Plan: "plan", Workspace: "workspace"}
	run := &policy.Run{
		Commit: "a0f2a5d", Plan: &policy.Plan{Changes: []policy.Change{}}, Guardrails: []policy.Guardrail{},
		Preview: &policy.Preview{Error: "caf\xe9", Changed: []policy.Task{{Name: "Render", Hosts: []string{"web1"}}}},
	}
	digest := run.DigestOf(saved, "settings")
	text, err := json.Marshal(run)
	var stored policy.Run
	if err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatal(err)
	}
	if stored.DigestOf(saved, "settings") != digest {
		t.Fatal("storing a run changed its digest")
	}
	others := []string{
		stored.DigestOf(policy.SavedHashes{Plan: "other", Workspace: "workspace"}, "settings"),
		stored.DigestOf(policy.SavedHashes{Plan: "plan", Workspace: "other"}, "settings"),
		stored.DigestOf(saved, "other"),
	}
	stored.Preview.Changed[0].Hosts[0] = "web2"
	others = append(others, stored.DigestOf(saved, "settings"))
	run.Commit = "3de296d"
	for i, other := range append(others, run.DigestOf(saved, "settings")) {
		if other == digest {
			t.Errorf("change %d left the digest as it was", i)
		}
	}
}
