package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// inMerge is an update of Mika's, in merge 1.
func inMerge(t *testing.T, g policy.Gate) *policy.Run {
	t.Helper()
	r := previewed(t, g, planOf("update"), merged("mika"))
	r.Merge = 1
	return r
}

func withAll(r *policy.Run, who string) policy.Click {
	return policy.Listing{Wave: 1}.Click(policy.Listed{Run: r.ID, Digest: r.Digest}, who)
}

func approveWithAll(t *testing.T, g policy.Gate, r *policy.Run, who string) {
	t.Helper()
	_, err := g.Decide(r, withAll(r, who))
	must(t, err)
}

// member is an environment whose run has that number, and waits for the others.
func member(t *testing.T, id int64, after ...policy.Member) policy.Member {
	g := newGate()
	g.Env.Name = fmt.Sprint("env", id)
	g.Env.LastRun = id
	for _, first := range after {
		g.Upstream = append(g.Upstream, first.Gate.Env)
	}
	r := inMerge(t, g)
	r.ID = id
	return judged(policy.Member{Run: r, Gate: g})
}

func judged(m policy.Member) policy.Member {
	m.Verdict = m.Gate.Judge(m.Run)
	return m
}

func TestApproveAllCoversNoDestroyRiskHoldOrRequest(t *testing.T) {
	for why, spoil := range map[string]func(*policy.Gate, *policy.Run){
		"It destroys 1 resource": func(g *policy.Gate, r *policy.Run) {
			r.Plan = planOf("delete").Plan
			g.Rules.Destroy.Allow = []string{"*"}
		},
		"destroys": func(g *policy.Gate, r *policy.Run) {
			r.Plan = planOf("delete", "create").Plan
			decide(t, *g, r, policy.AllowDestroy, "sam")
		},
		"It has a risk": func(_ *policy.Gate, r *policy.Run) { r.Plan.Changes[0].Risks = []policy.Risk{{Unknown: true}} },
		"a risk": func(_ *policy.Gate, r *policy.Run) {
			r.Preview = &policy.Preview{Blind: []policy.Task{{Risk: policy.Reboots}}}
		},
		"Doubtful": func(_ *policy.Gate, r *policy.Run) {
			r.Findings = []policy.Finding{{Level: policy.Hold, Text: "Doubtful"}}
		},
		"was lifted": func(g *policy.Gate, r *policy.Run) {
			r.Findings = []policy.Finding{{Level: policy.Hold, Topic: "doubt"}}
			decide(t, *g, r, policy.Waive, "sam")
		},
		"more than the merge": func(_ *policy.Gate, r *policy.Run) {
			r.Request = policy.Request{Kind: policy.AskPlan, Target: []string{"a.b"}}
		},
		"could not be previewed": func(_ *policy.Gate, r *policy.Run) { r.Preview = &policy.Preview{Absent: true} },
		"not an approver":        func(g *policy.Gate, _ *policy.Run) { g.Rules.Approvers = []string{"sam"} },
		"You are an author":      func(_ *policy.Gate, r *policy.Run) { r.Range = []policy.Commit{merged("noor")} },
	} {
		g := newGate()
		r := inMerge(t, g)
		spoil(&g, r)
		wantRefusal(t, g, r, withAll(r, "noor"), why)
	}
}

func TestApproveAllIsBoundToTheDigestAndWaitsForItsTurn(t *testing.T) {
	g := newGate()
	g.Rules.Approvals = 2
	r := inMerge(t, g)
	other := withAll(r, "noor")
	other.Seen = "another digest"
	wantRefusal(t, g, r, other, "another version")

	approveWithAll(t, g, r, "noor")
	wantRefusal(t, g, r, withAll(r, "noor"), "one person counts once")
	must(t, g.TakeTurn(r))
	wantState(t, r, policy.Waiting)
	approveWithAll(t, g, r, "sam")
	must(t, g.Release(r))
	wantState(t, r, policy.Waiting)
	must(t, g.TakeTurn(r))
	wantState(t, r, policy.Approved)
}

func TestAnApprovalIsKeptOnlyWhileItsTurnIsComing(t *testing.T) {
	stg := member(t, 1)
	prod := member(t, 2, stg)
	merge := &policy.Merge{ID: 1}
	want := func(words string) {
		t.Helper()
		why := prod.Gate.WhyNoTurn(prod.Run, prod.Gate.Judge(prod.Run), merge, 1, map[int64]*policy.Run{1: stg.Run})
		if !strings.Contains(why, words) || words == "" && why != "" {
			t.Errorf("got %q, want %q", why, words)
		}
	}
	want("is not approved")
	approveWithAll(t, stg.Gate, stg.Run, "noor")
	want("")
	approveWithAll(t, prod.Gate, prod.Run, "noor")
	must(t, prod.Gate.TakeTurn(prod.Run))
	wantState(t, prod.Run, policy.Waiting)

	stg.Gate.Env.Probation = policy.Probation{Run: 1, Stage: policy.Verifying}
	want("")
	stg.Gate.Env.Probation.Stage = policy.VerifyFailed
	want("verification failed")
	stg.Gate.Env.Probation = policy.Probation{Run: 1, Stage: policy.Soaking, Until: prod.Gate.Now.Add(time.Hour)}
	want("soaks")
	merge.Failures = []int64{7}
	want("run 7 failed")
}

func TestAnApprovalIsNotKeptBehindARunThatIsApprovedForLater(t *testing.T) {
	stg := member(t, 1)
	prod := member(t, 2, stg)
	approveWithAll(t, stg.Gate, stg.Run, "noor")
	approveWithAll(t, prod.Gate, prod.Run, "noor")
	later := clickOn(stg.Run, "noor", policy.ApproveLater)
	later.ApplyAt = stg.Gate.Now.Add(time.Minute)
	_, err := stg.Gate.Decide(stg.Run, later)
	must(t, err)
	why := prod.Gate.WhyNoTurn(prod.Run, prod.Gate.Judge(prod.Run), &policy.Merge{ID: 1}, 1, map[int64]*policy.Run{1: stg.Run})
	if why != "It waits for env1, which is approved for later." {
		t.Errorf("got %q", why)
	}
}

func TestAPlanOutlastsOnlyAHarmlessApplyOfItsOwnMerge(t *testing.T) {
	g := newGate()
	r := inMerge(t, g)
	harmless := inMerge(t, g)
	if g.Outlasts(r, harmless) {
		t.Error("it is kept, though nobody approved it")
	}
	approveWithAll(t, g, r, "noor")
	if g.Outlasts(r, &policy.Run{Merge: 2}) || g.Outlasts(r, &policy.Run{Merge: 1, Plan: planOf("delete").Plan}) {
		t.Error("it is kept past another merge, or a destroy")
	}
	r.Plan.UsesProviders = true
	if !g.Outlasts(r, harmless) {
		t.Fatal("it is not kept")
	}
	r.State = policy.Applying
	next, err := g.End(r, policy.Applied, policy.Result{})
	if err != nil || next == nil || next.Cause != policy.AfterUpstream || len(next.Decisions) > 0 {
		t.Errorf("its apply is followed by %+v, %v; want a new plan", next, err)
	}
}

func TestAListingIsInOrderAndSaysWhatItLeavesOut(t *testing.T) {
	network := member(t, 1)
	network.Run.Plan.Outputs = []policy.OutputChange{{Name: "subnet"}}
	reader := member(t, 2, network)
	reader.Gate.Env.Reads.Units = []string{"env1"}
	soaks := member(t, 3)
	soaks.Gate.Rules.Soak = time.Hour
	members := []policy.Member{member(t, 4, network), network, reader, soaks, member(t, 5, soaks), member(t, 6, reader), member(t, 7)}
	listing := new(policy.Merge).List(members, map[int64]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true})
	var order []int64
	for _, listed := range listing.Runs {
		order = append(order, listed.Run)
	}
	if !slices.Equal(order, []int64{1, 4, 3}) {
		t.Errorf("it lists %v", order)
	}
	want := `You approved 3 environments.
Left out env2: It reads outputs that env1 changes, so it is planned again after that.
Left out env5: It waits for env3 to soak.
Left out env6: It waits for env2, which is left out.
Left out env7: The card has no room for its plan.`
	if got := (policy.Press{Runs: 3}).Report(listing.LeftOut); got != want {
		t.Errorf("the report is:\n%s", got)
	}
}

func TestAMergeCallsAndRemindsOnceForAll(t *testing.T) {
	members := []policy.Member{member(t, 1), member(t, 2), member(t, 3)}
	merge := &policy.Merge{}
	want := func(calls string) {
		t.Helper()
		merge.Call(members)
		merge.Call(members)
		if got := fmt.Sprint(merge.Calls); got != calls {
			t.Fatalf("the calls are %s, want %s", got, calls)
		}
	}
	members[2].Run.State = policy.Planning
	want("[]")
	members[2].Run.State = policy.Waiting
	want("[{needed [noor sam]}]")
	for _, m := range members {
		m.Run.Reminders = []policy.Reminder{{State: policy.Waiting}}
		want("[{needed [noor sam]} {reminder [noor sam]}]")
	}
	members[0] = member(t, 4)
	want("[{needed [noor sam]} {reminder [noor sam]} {needed [noor sam]}]")
}

func TestBreakingTheGlassStartsNoQueuedRun(t *testing.T) {
	stg := member(t, 1)
	prod := member(t, 2, stg)
	prod.Gate.Rules.BreakGlass = []string{"ada"}
	approveWithAll(t, stg.Gate, stg.Run, "noor")
	approveWithAll(t, prod.Gate, prod.Run, "noor")
	decide(t, prod.Gate, prod.Run, policy.BreakGlass, "ada")

	why := prod.Gate.WhyNoTurn(prod.Run, prod.Gate.Judge(prod.Run), &policy.Merge{ID: 1}, 1, map[int64]*policy.Run{1: stg.Run})
	if !strings.Contains(why, "ada has broken the glass") {
		t.Fatalf("it keeps its turn, ahead of the environment before it: %q", why)
	}
	must(t, prod.Gate.LoseTurn(prod.Run, why))
	decide(t, prod.Gate, prod.Run, policy.Approve, "ada")
	wantState(t, prod.Run, policy.Approved)
}
