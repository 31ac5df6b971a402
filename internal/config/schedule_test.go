package config

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestMistakesInSchedulesAndOrder(t *testing.T) {
	const stg = "\n  stg:\n    approvers: [sam]\n    terraform: {dir: stg}\n    "
	for _, c := range []struct{ keys, where, what string }{
		{`drift: {schedule: "CRON_TZ=Asia/Tokyo"}`, "drift.schedule", "a zone and no schedule"},
		{`drift: {schedule: "TZ=UTC  "}`, "drift.schedule", "a zone and no schedule"},
		{`drift: {schedule: "CRON_TZ=Mars/Olympus 0 * * * *"}`, "drift.schedule", "Mars/Olympus"},
		{`drift: {schedule: "0 0 * * * *"}`, "drift.schedule", "write five fields"},
		{`drift: {schedule: "61 * * * *"}`, "drift.schedule", "is not a schedule"},
		{`drift: {schedule: hourly}`, "drift.schedule", "@every 1h"},
		{`drift: {schedule: "@every 0s"}`, "drift.schedule", "too often"},
		{`drift: {schedule: "@every -1h"}`, "drift.schedule", "too often"},
		{`drift: {schedule: "0 0 30 2 *"}`, "drift.schedule", "never comes"},
		{`drift: {schedule: ", * * * *"}`, "drift.schedule", "never comes"},
		{`drift: {reconcile: always}`, "drift.reconcile", "auto"},
		{`drift: {after_apply: soon}`, "drift.after_apply", "soon"},
		{`freeze: [{schedule: "0 16 * * FRI", reason: weekend}]`, "freeze[0]", "needs schedule, for and reason"},
		{`freeze: [{schedule: "0 16 * * FRI", for: 64h}]`, "freeze[0]", "needs schedule, for and reason"},
		{`freeze: [{schedule: "@every 24h", for: 1h, reason: backup}]`, "freeze[0].schedule", "no fixed start"},
		{`freeze: [{schedule: "CRON_TZ=UTC", for: 1h, reason: backup}]`, "freeze[0].schedule", "a zone and no schedule"},
		{"after: [prod]", "prod.after", "prod → prod"},
		{"after: [stg]" + stg + "after: [prod]", "prod.after", "prod → stg → prod"},
		{"after: [stgg]" + stg, "prod.after", `did you mean "stg"`},
		{"after: [stg]" + stg + "branch: develop", "prod.after", "another repo, branch"},
		{"after: [stg]" + stg + "repo: acme/other", "prod.after", "another repo, branch"},
		{"break_glass: [nobody]", "break_glass", "nobody"},
	} {
		_, err := load(t, clean+"    "+c.keys+"\n")
		if err == nil || !strings.Contains(err.Error(), c.where) || !strings.Contains(err.Error(), c.what) {
			t.Errorf("%s\ngot %v, want an error about %s that says %q", c.keys, err, c.where, c.what)
		}
	}
}

func TestDriftSettings(t *testing.T) {
	rules := func(keys string) policy.DriftRules { return mustLoad(t, clean+keys).Environments["prod"].Rules.Drift }
	if r := rules(""); r.Schedule != nil || r.AfterApply != 10*time.Minute || r.Reconcile != policy.ReconcileByButton {
		t.Errorf("the defaults are %+v", r)
	}
	r := rules(`    drift: {schedule: "CRON_TZ=Asia/Tokyo   0 9 * * *", after_apply: 0, reconcile: off}`)
	midnight := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	if next := r.Schedule.Next(midnight.Add(-time.Hour)); !next.Equal(midnight) || r.AfterApply != 0 || r.Reconcile != policy.ReconcileOff {
		t.Errorf("got %+v, next at %v", r, next)
	}
}

func TestAWindowAcrossAChangeOfTheClocks(t *testing.T) {
	for name, c := range map[string]struct{ window, begins, ends string }{
		"forward": {`"CRON_TZ=Europe/Berlin 0 16 * * FRI", for: 64h`, "2026-03-27T16:00:00+01:00", "2026-03-30T09:00:00+02:00"},
		"back":    {`"CRON_TZ=Europe/Berlin 0 16 * * FRI", for: 64h`, "2026-10-23T16:00:00+02:00", "2026-10-26T07:00:00+01:00"},
	} {
		rules := mustLoad(t, clean+"    freeze: [{reason: weekend, schedule: "+c.window+"}]").Environments["prod"].Rules
		begins, _ := time.Parse(time.RFC3339, c.begins)
		ends, _ := time.Parse(time.RFC3339, c.ends)
		for now, want := range map[time.Time]bool{begins.Add(-1): false, begins: true, ends.Add(-1): true, ends: false} {
			freeze, frozen := policy.Gate{Rules: rules, Env: &policy.Environment{}, Now: now.UTC()}.Freeze()
			if frozen != want || frozen && !freeze.Until.Equal(ends) {
				t.Errorf("%s: at %v, frozen is %t until %v; want %t until %v", name, now, frozen, freeze.Until, want, ends)
			}
		}
	}
}

func TestAnIntervalInDays(t *testing.T) {
	drift := mustLoad(t, clean+"    drift:\n      schedule: @every 7d\n").Environments["prod"].Rules.Drift
	start := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	if next := drift.Schedule.Next(start); !next.Equal(start.AddDate(0, 0, 7)) || drift.ScheduleText != "@every 7d" {
		t.Errorf("%q comes next at %v", drift.ScheduleText, next)
	}
}
