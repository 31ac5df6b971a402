package policy_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/policy"
)

var (
	openStates  = []policy.State{policy.Held, policy.Planning, policy.Waiting, policy.Approved, policy.Applying}
	endedStates = []policy.State{
		policy.Applied, policy.Unneeded, policy.Failed, policy.Interrupted, policy.Stale, policy.Superseded, policy.Discarded, policy.Expired,
	}
)

func TestWhichStatesAllowWhat(t *testing.T) {
	click := func(action policy.Action) func(policy.Gate, *policy.Run) bool {
		return func(g policy.Gate, r *policy.Run) bool {
			_, err := g.Decide(r, clickOn(r, "mika", action))
			return err == nil
		}
	}
	end := func(state policy.State) func(policy.Gate, *policy.Run) bool {
		return func(g policy.Gate, r *policy.Run) bool {
			_, err := g.End(r, state, policy.Result{})
			return err == nil
		}
	}
	for name, test := range map[string]struct {
		try  func(policy.Gate, *policy.Run) bool
		from []policy.State
	}{
		"being open": {func(_ policy.Gate, r *policy.Run) bool { return r.State.Open() }, openStates},
		"Claim": {func(g policy.Gate, r *policy.Run) bool {
			claimed, _ := g.Claim(r, nil)
			return claimed
		}, []policy.State{policy.Approved}},
		"Supersede": {
			func(g policy.Gate, r *policy.Run) bool { return g.Supersede(r, "") == nil },
			[]policy.State{policy.Held, policy.Planning, policy.Waiting, policy.Approved},
		},
		"Expire": {func(g policy.Gate, r *policy.Run) bool {
			g.Now = r.ExpiresAt
			expired, _ := g.Expire(r)
			return expired
		}, []policy.State{policy.Held, policy.Waiting, policy.Approved}},
		"ending applied":     {end(policy.Applied), []policy.State{policy.Applying}},
		"ending interrupted": {end(policy.Interrupted), []policy.State{policy.Applying}},
		"Discard":            {click(policy.Discard), []policy.State{policy.Held, policy.Waiting}},
		"Cancel":             {click(policy.Cancel), []policy.State{policy.Planning, policy.Approved, policy.Applying}},
		"Plan again": {click(policy.PlanAgain), []policy.State{
			policy.Held, policy.Waiting, policy.Failed, policy.Interrupted, policy.Stale, policy.Discarded, policy.Expired,
		}},
	} {
		for _, state := range slices.Concat(openStates, endedStates) {
			g := newGate()
			r := approved(t, g)
			r.State = state
			if got, want := test.try(g, r), slices.Contains(test.from, state); got != want {
				t.Errorf("%s from %s: got %t", name, state, got)
			} else if !got && r.State != state {
				t.Errorf("%s from %s was refused, yet the run is %s", name, state, r.State)
			}
		}
	}
}

func TestWhatAnApplyLeaves(t *testing.T) {
	type outcome struct {
		applied, partApplied, locked bool
		next                         policy.Cause
	}
	for name, test := range map[string]struct {
		end        policy.State
		cause, due policy.Cause
		unknown    bool
		want       outcome
	}{
		"applied":               {end: policy.Applied, want: outcome{applied: true}},
		"a merge came meantime": {end: policy.Applied, due: policy.CodeChanged, want: outcome{applied: true, next: policy.CodeChanged}},
		"failed":                {end: policy.Failed, want: outcome{partApplied: true}},
		"cancelled":             {end: policy.Interrupted, want: outcome{partApplied: true}},
		"lost sight of":         {end: policy.Interrupted, unknown: true, want: outcome{partApplied: true, locked: true}},
		"stale":                 {end: policy.Stale, want: outcome{next: policy.AfterStale}},
		"stale twice":           {end: policy.Stale, cause: policy.AfterStale},
	} {
		g := newGate()
		r := approved(t, g)
		_, err := g.Claim(r, nil)
		must(t, err)
		r.Cause, g.Env.NextRunCause = test.cause, test.due
		next, err := g.End(r, test.end, policy.Result{Unknown: test.unknown})
		must(t, err)
		got := outcome{applied: g.Env.Applied.Commit == r.Commit, partApplied: g.Env.PartApplied, locked: g.Env.LockReason() != ""}
		if next != nil {
			got.next = next.Cause
		}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestUnneeded(t *testing.T) {
	hosts, task := []string{"web1"}, []policy.Task{{Name: "Migrate"}}
	for name, test := range map[string]struct {
		plan           policy.Plan
		preview        *policy.Preview
		env            policy.Environment
		ansibleChanged bool
		unneeded       bool
	}{
		"an empty plan":             {unneeded: true},
		"nothing predicted":         {preview: &policy.Preview{Hosts: hosts}, ansibleChanged: true, unneeded: true},
		"an untouched blind spot":   {preview: &policy.Preview{Hosts: hosts, Blind: task}, unneeded: true},
		"a blind spot after a diff": {preview: &policy.Preview{Hosts: hosts, Blind: task}, ansibleChanged: true},
		"a predicted change":        {preview: &policy.Preview{Hosts: hosts, Changed: task}},
		"no host reached":           {preview: &policy.Preview{}},
		"a failed preview":          {preview: &policy.Preview{Hosts: hosts, Problem: policy.PlaybookFailed}},
		"no preview":                {preview: &policy.Preview{Absent: true}},
		"a forget":                  {plan: *planOf("forget").Plan},
		"an output":                 {plan: policy.Plan{Outputs: []policy.OutputChange{{Name: "ip", Action: "update"}}}},
		"an incomplete plan":        {plan: policy.Plan{Incomplete: true}},
		"part-applied":              {env: policy.Environment{PartApplied: true}},
		"another state":             {env: policy.Environment{Lineage: "as last seen"}},
	} {
		g := newGate()
		test.env.Noticed, test.env.Applied = g.Env.Noticed, policy.Version{Commit: "older"}
		g.Env = &test.env
		r := g.Start(policy.CodeChanged, "")
		must(t, g.Trace(r, []policy.Commit{merged("mika")}, policy.Scope{AnsibleChanged: test.ansibleChanged}, nil))
		must(t, g.Preview(r, policy.PreviewResult{Plan: &test.plan, Preview: test.preview, State: &policy.StateIdentity{}}, policy.SavedHashes{}))
		if settled := g.Env.Settled.Commit == r.Commit; (r.State == policy.Unneeded) != test.unneeded || settled != test.unneeded {
			t.Errorf("%s: the run is %s, and settled is %t", name, r.State, settled)
		}
		if g.Env.Applied.Commit != "older" {
			t.Errorf("%s: the applied commit moved", name)
		}
	}
}

func TestAnUnneededFirstSightCountsAsApplied(t *testing.T) {
	g := newGate()
	g.Env.First = g.Env.Noticed.Commit
	first := pushed("lee")
	first.Exempt = true
	wantState(t, previewed(t, g, policy.PreviewResult{Plan: &policy.Plan{}}, first), policy.Unneeded)
	if g.Env.Applied != g.Env.Noticed {
		t.Errorf("applied is %+v", g.Env.Applied)
	}
}
