package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// waitingFor is a run of mika's that noor can approve.
func waitingFor(plan *policy.Plan) pipeline.View {
	gate := policy.Gate{
		Env:      &policy.Environment{Name: "prod", LastRun: 1},
		Accounts: policy.Accounts{"mika": 1, "noor": 2},
		Rules:    policy.Rules{Approvals: 1, Approvers: []string{"mika", "noor"}},
	}
	for _, name := range gate.Rules.Approvers {
		gate.Rules.People = append(gate.Rules.People, policy.Person{Name: name, Logins: []string{name}, Slack: "U" + strings.ToUpper(name)})
	}
	run := &policy.Run{ID: 1, Env: "prod", State: policy.Waiting, Digest: "0123456789", Plan: plan, Range: []policy.Commit{
		{SHA: "a", Subject: "Tune", Origin: policy.Merged, Authors: []policy.Identity{{Login: "mika"}}},
	}}
	return pipeline.View{Run: run, Gate: gate, Verdict: gate.Judge(run)}
}

func layoutOf(t *testing.T, v pipeline.View) blockkit.Layout {
	t.Helper()
	v.Verdict = v.Gate.Judge(v.Run)
	return laidOut(t, Card(v, nil, ""))
}

func laidOut(t *testing.T, m Message) blockkit.Layout {
	t.Helper()
	blocks, err := blockkit.ParseMessage([]byte(sendable(t, m)))
	if err != nil {
		t.Fatal(err)
	}
	return blockkit.Names{}.Draw(blocks)
}

func wantInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of place in:\n%s", phrase, text)
		}
	}
}

// crowded has more of everything than a message holds.
func crowded() *policy.Plan {
	plan := &policy.Plan{}
	long := strings.Repeat("long ", 30)
	for i := range 200 {
		edit := policy.Edit{Path: "rules", Added: slices.Repeat([]string{fmt.Sprint(long, i)}, 9)}
		plan.Changes = append(plan.Changes, policy.Change{Address: fmt.Sprint("a.edited", i), Actions: []string{"update"}, Edits: []policy.Edit{edit}})
		plan.Provisioners = append(plan.Provisioners, policy.Provisioner{Address: fmt.Sprint("a.edited", i), Command: strings.Repeat(long+long+"\n", 9)})
	}
	for i := range 12 {
		risk := policy.Risk{Text: fmt.Sprintf("opens port %d to the internet", 100+i)}
		plan.Changes = append(plan.Changes,
			policy.Change{Address: fmt.Sprint("z.opened", i), Actions: []string{"update"}, Risks: []policy.Risk{risk}},
			policy.Change{Address: fmt.Sprint("z.gone", i), Actions: []string{"delete"}})
	}
	return plan
}

func TestRisksAndDestroysLeadAndAreNotCutForAnythingElse(t *testing.T) {
	text := layoutOf(t, waitingFor(crowded())).Plain()
	wantInOrder(t, text, "12 risks · 12 to destroy", "z.opened0 opens port 100 to the internet", "Blocked: 12", "z.gone0", "z.gone11",
		"Allow destroy", "opens port 111", "Tune (mika)", "200 provisioners", "Terraform", "more in the thread")
	for i := range 12 {
		wantInOrder(t, text, fmt.Sprint("delete z.gone", i))
		wantInOrder(t, text, fmt.Sprint("opens port ", 100+i))
	}
}

func TestTheButtonsAreOnTheFirstScreenAndLastOnAShortCard(t *testing.T) {
	above, _, _ := strings.Cut(layoutOf(t, waitingFor(crowded())).Plain(), "[ Allow destroy ]")
	if lines := strings.Count(above, "\n"); lines > screenLines {
		t.Errorf("%d lines are above the buttons:\n%s", lines, above)
	}
	short := &policy.Plan{Changes: []policy.Change{{Address: "a.b", Actions: []string{"create"}}}}
	wantInOrder(t, layoutOf(t, waitingFor(short)).Plain(), "create a.b", "Needs 1 approval", "[ Approve ]")
}

func TestApproveAsksAboutRisksOnly(t *testing.T) {
	question := func(plan *policy.Plan) *blockkit.Question {
		buttons := layoutOf(t, waitingFor(plan)).Buttons()
		return buttons[slices.IndexFunc(buttons, func(b blockkit.Button) bool { return b.Label == "Approve" })].Question
	}
	if q := question(&policy.Plan{}); q != nil {
		t.Errorf("a run with no risk asks %+v", q)
	}
	wantInOrder(t, fmt.Sprint(*question(crowded())), "Approve 12 risks in prod?", "z.opened0 opens port 100 to the internet.", "more, on the card.")
}

func TestWhatADestroyLosesStaysAfterItIsAllowed(t *testing.T) {
	loss := policy.Loss{Data: "database", Snapshot: policy.SnapshotSkipped}
	v := waitingFor(&policy.Plan{Changes: []policy.Change{{Address: "a.db", Actions: []string{"delete"}, Loss: loss}}})
	v.Run.Decisions = []policy.Decision{{Action: policy.AllowDestroy, By: "noor", Slack: "UNOOR", Covers: []string{"a.db"}}}
	wantInOrder(t, layoutOf(t, v).Plain(), "Allowed to be destroyed: 1", "a.db", "No final snapshot is taken.", "noor allowed the destroy", "[ Approve ]")
}

func TestAnAppliedCardStillSaysThatThereWasNoPullRequest(t *testing.T) {
	v := waitingFor(&policy.Plan{})
	v.Run.State = policy.Applied
	v.Run.Range[0].Origin = policy.Pushed
	wantInOrder(t, layoutOf(t, v).Plain(), "accepted without a PR")
}

func TestAStoppedRunSaysSoEverywhereAndWhatToDoNext(t *testing.T) {
	v := waitingFor(&policy.Plan{})
	v.Run.Guardrails = []policy.Guardrail{{Name: "fmt", Outcome: policy.GuardrailFailed}}
	wantInOrder(t, layoutOf(t, v).Plain(), "a guardrail failed", "Next: Merge a fix", "[ Discard ]", "[ Approve ]")
	v.Verdict = v.Gate.Judge(v.Run)
	wantInOrder(t, sendable(t, History("prod", []pipeline.View{v}, nil)), "a guardrail failed")
	wantInOrder(t, Describe(v), "a guardrail failed")
}

var grantsSudo = policy.Task{Name: "Grant", Hosts: []string{"web1"}, Risk: policy.GrantsSudo, Items: []policy.Item{{Label: "ann"}}}

func TestARiskyTaskIsNotHiddenBehindAPlan(t *testing.T) {
	const row = "Grant (web1) changes who may use sudo: ann"
	plan := crowded()
	plan.Changes = plan.Changes[:200]
	v := waitingFor(plan)
	v.Run.Preview = &policy.Preview{Changed: []policy.Task{grantsSudo}}
	wantInOrder(t, layoutOf(t, v).Plain(), "waiting for approval · changes who may use sudo", row, "[ Approve ]")
	wantInOrder(t, Describe(v), row, "Commits")

	if text := layoutOf(t, v).Plain(); strings.Count(text, row) != 1 || !strings.Contains(text, "1 task changes 1 host (1 listed above)") {
		t.Errorf("it should be named once, and counted:\n%s", text)
	}
}

func TestTheHistoryHasWhatAHeadlineHas(t *testing.T) {
	v := waitingFor(nil)
	v.Run.State = policy.Applied
	v.Run.Range[0].Origin = policy.Pushed
	v.Run.Decisions = []policy.Decision{{Action: policy.Released}}
	v.Run.Result = policy.Result{
		Ansible: policy.Fully, Behind: []string{"web2"}, ActualChanges: &policy.ActualChanges{NotShown: []policy.Task{grantsSudo, grantsSudo}},
	}
	wantInOrder(t, laidOut(t, History("prod", []pipeline.View{v}, nil)).Plain(),
		"applied, no click needed, without 1 host, 1 change not shown, accepted without a PR")
}

func TestAHoldStaysOnTheCardAfterItIsWaived(t *testing.T) {
	v := waitingFor(&policy.Plan{})
	v.Run.Findings = []policy.Finding{{Level: policy.Hold, Topic: "lineage", Text: "The state is another one."}}
	wantInOrder(t, layoutOf(t, v).Plain(), "Held: The state is another one.", "after Waive", "[ Waive ]")
	v.Run.Decisions = []policy.Decision{{Action: policy.Waive, By: "noor", Slack: "UNOOR", Covers: []string{"lineage"}}}
	wantInOrder(t, layoutOf(t, v).Plain(), "Waived: The state is another one.", "[ Approve ]")
	v.Verdict = v.Gate.Judge(v.Run)
	wantInOrder(t, Describe(v), "Waits for: noor", "Waived (1)", "The state is another one.")
}

func TestWhatEndsAStopIsBesideTheButtonsHoweverLongTheCard(t *testing.T) {
	for want, stop := range map[string]func(*policy.Gate){
		"Next: Nobody can allow this":                             func(g *policy.Gate) { g.Rules.Destroy.Never = []string{"z.*"} },
		"Add someone to `approvers`":                              func(g *policy.Gate) { g.Rules.Approvals = 2 },
		"/plangate unfreeze prod. The approvers are called then.": func(g *policy.Gate) { g.Env.Freeze = &policy.Freeze{} },
		"applied first. That is not all that stops it.": func(g *policy.Gate) {
			g.Env.Freeze = &policy.Freeze{}
			g.Upstream = []*policy.Environment{{Name: "stg", PartApplied: true}}
		},
	} {
		v := waitingFor(crowded())
		stop(&v.Gate)
		wantInOrder(t, layoutOf(t, v).Plain(), want, "[ Discard ]")
	}
}

func TestAnUnlockLeavesAButtonForWhatWasDiscardedBeforeIt(t *testing.T) {
	v := waitingFor(nil)
	v.Run.State = policy.Unneeded
	v.Run.Request = policy.Request{Kind: policy.AskUnlock, By: []string{"noor"}}
	v.Gate.Env.Unapplied = []policy.PendingCommit{{SHA: "a"}}
	wantInOrder(t, layoutOf(t, v).Plain(), "[ Plan the branch ]")
}

func TestARebasedPullRequestNamesAllItsAuthors(t *testing.T) {
	v := waitingFor(nil)
	pulls := []policy.Pull{{Number: 7, Title: "Tune"}}
	v.Run.Range[0].Pulls = pulls
	v.Run.Range = append(v.Run.Range, policy.Commit{SHA: "b", Origin: policy.Merged, Pulls: pulls, Authors: []policy.Identity{{Login: "noor"}}})
	wantInOrder(t, layoutOf(t, v).Plain(), "#7 Tune (mika, noor)")
}

func TestAFailedCardSaysHowFarItGotAndWhatIsNextAboveItsButton(t *testing.T) {
	v := waitingFor(crowded())
	v.Run.State = policy.Failed
	v.Run.Result = policy.Result{
		Terraform:  policy.Partly,
		Completion: policy.Completion{Finished: []string{"z.gone0"}},
		Failure:    &policy.Failure{Detail: strings.Repeat("a long error\n", 40), Next: "Merge a fix."},
	}
	wantInOrder(t, layoutOf(t, v).Plain(), "Finished: z.gone0", "Next: Merge a fix.", "[ Plan again ]", "The plan was to destroy")
}
