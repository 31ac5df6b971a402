package policy_test

import (
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func pins(hosts ...string) []policy.Task {
	return []policy.Task{{ID: "pin", Name: "Pin", Hosts: hosts, Changed: true, Fingerprint: "first"}}
}

func TestActsAddUpAndLeaveTheDigestAlone(t *testing.T) {
	r := previewed(t, newGate(), planOf("update"), merged("mika"))
	shown := r.Shown()
	r.Acted.Add(policy.Planning, pins("web2"))
	r.Acted.Add(policy.Planning, pins("web1"))
	r.Acted.Add(policy.Approved, pins("web1"))
	const want = `Terraform +0 ~1 -0; in the preview, "Pin" really changed web1 and web2; in the recheck, "Pin" really changed web1`
	if got := r.Summary(); got != want || r.Shown() != shown {
		t.Errorf("the summary is %q, and what was shown went from %s to %s", got, shown, r.Shown())
	}
}

func TestAnApplyForgetsTheActsOfTasksThatAreGoneOrEdited(t *testing.T) {
	for name, test := range map[string]struct {
		preview policy.Preview
		want    int
	}{
		"still there":   {policy.Preview{Tasks: pins()}, 1},
		"not previewed": {policy.Preview{Absent: true}, 1},
		"edited":        {policy.Preview{Tasks: []policy.Task{{ID: "pin", Fingerprint: "second"}}}, 0},
		"gone":          {policy.Preview{}, 0},
	} {
		g := newGate()
		g.Env.Playbook.Remember(pins("web1"))
		_, err := g.End(&policy.Run{State: policy.Applying, Preview: &test.preview}, policy.Applied, policy.Result{})
		must(t, err)
		if got := g.Env.Playbook.Acted; len(got) != test.want {
			t.Errorf("%s: %+v is remembered", name, got)
		}
	}
}

func TestWhatACheckOverwroteIsDriftWithNothingToRepair(t *testing.T) {
	w := newWatcher(policy.ReconcileAuto)
	w.Env.Drift.Acted = pins("web1")
	w.after(time.Hour, policy.PreviewResult{}, nil)
	if r := w.last(); r == nil || r.Condition != policy.Drifted || len(r.Acted()) != 1 || w.repairs != 0 || w.Reconcilable(r) == nil {
		t.Fatalf("got %+v and %d repairs", r, w.repairs)
	}
	w.after(time.Hour, policy.PreviewResult{}, &policy.Failure{Summary: "The plan failed."})
	for range 2 {
		w.after(time.Hour, policy.PreviewResult{}, nil)
		if r := w.last(); len(w.reports) != 3 || r.Condition != policy.Clean || len(r.Overwritten) != 1 {
			t.Errorf("report %d forgets it: %+v", len(w.reports), r)
		}
	}
}

func TestATaskThatActsInEveryCheckDoesNotEndAutomaticRepair(t *testing.T) {
	w := newWatcher(policy.ReconcileAuto)
	w.Env.Drift.Repaired = true
	for _, result := range []policy.PreviewResult{{}, planOf("update")} {
		w.Env.Drift.Acted = pins("web1")
		w.after(time.Hour, result, nil)
	}
	if w.repairs != 1 {
		t.Errorf("got %d repairs, want 1: %+v", w.repairs, w.last())
	}
}

func TestIgnoreCountsWhatACheckOverwrote(t *testing.T) {
	w := newWatcher(policy.ReconcileByButton)
	w.Rules.Drift.Ignore = []string{"Pin"}
	w.Env.Drift.Acted = pins("web1")
	w.after(time.Hour, planOf("update"), nil)
	if r := w.last(); r.Ignored != 1 || len(r.Acted()) != 0 {
		t.Errorf("got %+v", r)
	}
}
