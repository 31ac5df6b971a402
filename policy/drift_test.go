package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// period is a schedule of the times that are whole multiples of it.
type period time.Duration

func (p period) Next(t time.Time) time.Time {
	return t.Truncate(time.Duration(p)).Add(time.Duration(p))
}

// watcher checks an applied environment every hour, and keeps each message as it would stand in the channel.
type watcher struct {
	policy.Gate
	reports, reminders []*policy.Report
	checks, repairs    int
}

func newWatcher(mode policy.ReconcileMode) *watcher {
	w := &watcher{Gate: newGate()}
	w.Rules.Drift = policy.DriftRules{Schedule: period(time.Hour), ScheduleText: "hourly", Reconcile: mode}
	w.Env.Settled, w.Env.Applied = w.Env.Noticed, w.Env.Noticed
	w.Tick()
	return w
}

func (w *watcher) last() *policy.Report {
	if len(w.reports) == 0 {
		return nil
	}
	return w.reports[len(w.reports)-1]
}

// after lets time pass, and has any check that falls due find this.
func (w *watcher) after(d time.Duration, result policy.PreviewResult, failure *policy.Failure) {
	w.Now = w.Now.Add(d)
	if w.Tick().Remind {
		w.reminders = append(w.reminders, w.Reminder(w.last()))
	}
	if !w.Env.Drift.Pending {
		return
	}
	w.checks++
	report, repair := w.RecordDriftCheck(w.last(), result, failure)
	if repair {
		w.repairs++
	}
	if report == nil {
		return
	}
	if report.ID == 0 {
		w.reports = append(w.reports, nil)
		report.ID = int64(len(w.reports))
	}
	w.reports[report.ID-1], w.Env.Drift.Report = report, report.ID
}

func changesOn(hosts ...string) policy.PreviewResult {
	return policy.PreviewResult{Preview: &policy.Preview{Hosts: hosts, Changed: []policy.Task{{Name: "Write motd", Hosts: hosts}}}}
}

func TestAWeekOfTheSameDriftMakesOneReportAndADailyReminder(t *testing.T) {
	w := newWatcher(policy.ReconcileByButton)
	w.Env.Unapplied = []policy.PendingCommit{{SHA: "discarded", Time: w.Now}}
	found := w.Now.Add(time.Hour)
	for range (7*24 + 1) * 60 {
		w.after(time.Minute, planOf("update"), nil)
	}
	if len(w.reports) != 1 || len(w.reminders) != 7 || w.last().Checks != 7*24+1 || !w.last().Differences[0].Since.Equal(found) {
		t.Fatalf("got %d reports and %d reminders, want 1 and 7; the last report is %+v", len(w.reports), len(w.reminders), w.last())
	}
	for i, r := range w.reminders {
		if r.Of != 1 || len(r.Unapplied) != 1 || !r.CreatedAt.Equal(found.AddDate(0, 0, i+1)) {
			t.Errorf("reminder %d = %+v", i, r)
		}
	}
}

func TestACleanWeekSaysNothingUnlessSomethingIsUnapplied(t *testing.T) {
	for unapplied, reminders := range []int{0, 7} {
		w := newWatcher(policy.ReconcileByButton)
		for range unapplied {
			w.Env.Unapplied = []policy.PendingCommit{{SHA: "discarded", Time: w.Now}}
		}
		for range 7 * 24 {
			w.after(time.Hour, policy.PreviewResult{}, nil)
		}
		if len(w.reports) != 0 || len(w.reminders) != reminders {
			t.Errorf("%d unapplied: got %d reports and %d reminders, want 0 and %d", unapplied, len(w.reports), len(w.reminders), reminders)
		}
	}
}

func TestEachChangeOfFindingsGetsItsOwnReport(t *testing.T) {
	w := newWatcher(policy.ReconcileByButton)
	broke := func(detail string) *policy.Failure {
		return &policy.Failure{Summary: "The plan failed.", Detail: detail}
	}
	for i, step := range []struct {
		result    policy.PreviewResult
		failure   *policy.Failure
		reports   int
		condition policy.Condition
		sinceHour int
	}{
		{result: changesOn("web1"), reports: 1, condition: policy.Drifted, sinceHour: 1},
		{result: changesOn("web1", "web2"), reports: 2, condition: policy.Drifted, sinceHour: 2},
		{result: changesOn("web2", "web1"), reports: 2, condition: policy.Drifted, sinceHour: 2},
		{result: planOf("update"), failure: broke("request 1"), reports: 3, condition: policy.CheckFailed, sinceHour: 4},
		{result: planOf("update"), failure: broke("request 2"), reports: 3, condition: policy.CheckFailed, sinceHour: 4},
		{result: changesOn("web1", "web2"), reports: 4, condition: policy.Drifted, sinceHour: 2},
		{reports: 5, condition: policy.Clean},
		{reports: 5, condition: policy.Clean},
		{result: changesOn("web1", "web2"), reports: 6, condition: policy.Drifted, sinceHour: 9},
	} {
		w.after(time.Hour, step.result, step.failure)
		r := w.last()
		if len(w.reports) != step.reports || r.Condition != step.condition || step.sinceHour > 0 && r.Differences[0].Since.Hour() != step.sinceHour {
			t.Fatalf("hour %d: got %d reports, the last %+v; want %+v", i+1, len(w.reports), r, step)
		}
	}
}

func TestAfterDowntimeOneCheckRunsAndSpeaksBeforeAnyReminder(t *testing.T) {
	w := newWatcher(policy.ReconcileByButton)
	w.after(time.Hour, planOf("update"), nil)
	w.after(72*time.Hour, policy.PreviewResult{}, nil)
	w.after(time.Minute, policy.PreviewResult{}, nil)
	if w.checks != 2 || len(w.reminders) != 0 {
		t.Errorf("got %d checks and %d reminders of drift that is gone; want 2 and 0", w.checks, len(w.reminders))
	}
}

func TestWhatWasNotSeenIsNeverClean(t *testing.T) {
	for name, result := range map[string]policy.PreviewResult{
		"no host":         {State: &policy.StateIdentity{Lineage: "ours"}, Preview: &policy.Preview{}},
		"absent hosts":    {State: &policy.StateIdentity{Lineage: "ours"}, Preview: &policy.Preview{Absent: true}},
		"a host failed":   {State: &policy.StateIdentity{Lineage: "ours"}, Preview: &policy.Preview{Hosts: []string{"web1"}, Problem: policy.PlaybookFailed}},
		"incomplete plan": {State: &policy.StateIdentity{Lineage: "ours"}, Plan: &policy.Plan{Incomplete: true}},
		"another state":   {State: &policy.StateIdentity{Lineage: "theirs"}},
	} {
		w := newWatcher(policy.ReconcileAuto)
		w.Env.Lineage = "ours"
		if w.after(time.Hour, result, nil); w.Env.Drift.Condition != policy.CheckFailed || w.repairs > 0 {
			t.Errorf("%s: found %s and began %d repairs", name, w.Env.Drift.Condition, w.repairs)
		}
	}
}

func TestAutoFallsBackToTheButton(t *testing.T) {
	blind := changesOn("web1")
	blind.Preview.Blind = []policy.Task{{Name: "Migrate"}}
	risky := planOf("update")
	risky.Plan.Changes[0].Risks = []policy.Risk{{Kind: policy.RiskExposure, Text: "opens port 22 to the internet"}}
	partlyIgnored := planOf("update")
	partlyIgnored.Preview = changesOn("web1").Preview
	for name, c := range map[string]struct {
		result  policy.PreviewResult
		arrange func(*watcher)
		why     string
	}{
		"no reason to":        {result: planOf("update")},
		"a delete":            {result: planOf("delete"), why: "would destroy"},
		"a replacement":       {result: planOf("create", "delete"), why: "would destroy"},
		"a risk":              {result: risky, why: "has a risk"},
		"a blind spot":        {result: blind, why: "blind spots"},
		"ignore":              {partlyIgnored, func(w *watcher) { w.Rules.Drift.Ignore = []string{"Write *"} }, "drift.ignore"},
		"a freeze":            {planOf("update"), func(w *watcher) { w.Env.Freeze = &policy.Freeze{By: "sam"} }, "frozen"},
		"another commit":      {planOf("update"), func(w *watcher) { w.Env.Applied.Commit = "older" }, "nobody has approved"},
		"other settings":      {planOf("update"), func(w *watcher) { w.Env.Applied.Settings = "older" }, "nobody has approved"},
		"an inherited change": {planOf("update"), func(w *watcher) { w.Env.Inherited = []policy.Commit{merged("mika")} }, "the effect here"},
		"a futile repair":     {planOf("update"), func(w *watcher) { w.Repair(&policy.Report{}, nil) }, "has been tried"},
	} {
		w := newWatcher(policy.ReconcileAuto)
		if c.arrange != nil {
			c.arrange(w)
		}
		w.after(time.Hour, c.result, nil)
		if r := w.last(); (w.repairs == 1) != (c.why == "") || !strings.Contains(r.WhyNotAuto, c.why) || w.Reconcilable(r) != nil {
			t.Errorf("%s: %d repairs, because %q, and the button gives %v", name, w.repairs, r.WhyNotAuto, w.Reconcilable(r))
		}
	}
}

func TestAnAutomaticRepairIsJudgedOnItsOwnPreview(t *testing.T) {
	for name, c := range map[string]struct {
		result policy.PreviewResult
		freeze *policy.Freeze
		want   policy.State
	}{
		"as checked":            {result: planOf("update"), want: policy.Approved},
		"a preallowed delete":   {result: planOf("delete"), want: policy.Waiting},
		"a freeze, since ended": {result: planOf("update"), freeze: &policy.Freeze{By: "sam"}, want: policy.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(policy.ReconcileAuto)
			w.Rules.Destroy.Allow = []string{"*"}
			w.Env.Noticed.Commit = "discarded"
			r := w.Repair(&policy.Report{}, nil)
			must(t, w.Trace(r, nil, policy.Scope{Terraform: true}, nil))
			must(t, w.Preview(r, c.result, policy.SavedHashes{}))
			w.Env.Freeze = c.freeze
			must(t, w.Release(r))
			w.Env.Freeze = nil
			must(t, w.Release(r))
			if wantState(t, r, c.want); r.Commit != "head" {
				t.Errorf("the repair is at %s, want the settled commit", r.Commit)
			}
		})
	}
	w, report := newWatcher(policy.ReconcileAuto), &policy.Report{}
	if w.Repair(report, &policy.Run{State: policy.Waiting}) != nil || report.WhyNotAuto == "" {
		t.Error("a repair began beside an open run")
	}
}

func TestReconcileIsRefused(t *testing.T) {
	for why, arrange := range map[string]func(*watcher){
		"is off":           func(w *watcher) { w.Rules.Drift.Reconcile = policy.ReconcileOff },
		"has moved on":     func(w *watcher) { w.Env.Settled.Commit = "newer" },
		"a newer report":   func(w *watcher) { w.after(time.Hour, changesOn("web1"), nil) },
		"did not finish":   func(w *watcher) { w.Env.PartApplied = true },
		"settings changed": func(w *watcher) { w.Env.Noticed.Settings = "newer" },
	} {
		w := newWatcher(policy.ReconcileByButton)
		w.after(time.Hour, planOf("update"), nil)
		arrange(w)
		_, run, err := w.RunCommand(policy.Command{Action: policy.Reconcile}, policy.Requester{Slack: "noor"}, policy.Past{Report: w.reports[0]})
		if run != nil || err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got run %v and %v, want a refusal that says %q", run, err, why)
		}
	}
}
