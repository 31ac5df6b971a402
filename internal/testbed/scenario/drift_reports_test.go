package scenario

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// driftRules checks every hour and reports to #drift. The hours count from the start, so no check comes uncalled.
func driftRules(more string) string {
	return `    drift: {schedule: "@every 1h", channel: ` + stage.DriftChannel + ", " + more + "}\n"
}

// driftReport is a report's message, as it stood when it was read.
type driftReport struct {
	fakeslack.Message
	ID        int64            `json:"report"`
	Condition policy.Condition `json:"condition"`
}

func (w *world) driftReports() (reports []driftReport) {
	for _, m := range w.Slack.Messages(stage.DriftChannel) {
		var metadata struct {
			Type   string      `json:"event_type"`
			Report driftReport `json:"event_payload"`
		}
		if json.Unmarshal(m.Metadata, &metadata) == nil && metadata.Type == "plangate_drift" {
			metadata.Report.Message = m
			reports = append(reports, metadata.Report)
		}
	}
	return reports
}

// reported waits for the nth report to say all these things, and expects it to be the last and of that condition.
func (w *world) reported(n int, condition policy.Condition, phrases ...string) driftReport {
	w.t.Helper()
	var reports []driftReport
	err := w.Slack.Wait(w.patient(), func() bool {
		reports = w.driftReports()
		return len(reports) > n || len(reports) == n && (reports[n-1].Condition != condition || hasAll(reports[n-1].Plain(), phrases))
	})
	if err != nil || len(reports) != n || reports[n-1].Condition != condition {
		w.t.Fatalf("want %d reports, the last %s and saying %q; got %d (%v)", n, condition, phrases, len(reports), err)
	}
	return reports[n-1]
}

// posted waits for a message in the channel that says all these things.
func (w *world) posted(channel string, phrases ...string) (found fakeslack.Message) {
	w.t.Helper()
	err := w.Slack.Wait(w.patient(), func() bool {
		return slices.ContainsFunc(w.Slack.Messages(channel), func(m fakeslack.Message) bool {
			found = m
			return hasAll(m.Plain(), phrases)
		})
	})
	if err != nil {
		w.t.Fatalf("no message said %q: %v", phrases, err)
	}
	return found
}

func isDriftCheck(e entry) bool { return e.message == "checked for drift" }

func (w *world) driftChecks() int {
	entries, _ := w.log.read()
	return len(slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !isDriftCheck(e) }))
}

// checkFinds does what makes a check fall due, and expects that outcome of it.
func (w *world) checkFinds(want policy.Condition, act func()) {
	w.t.Helper()
	earlier, found := w.driftChecks(), ""
	act()
	w.must(w.log.await(w.patient(), func(e entry) bool {
		if isDriftCheck(e) {
			earlier, found = earlier-1, e.attrs["found"].String()
		}
		return earlier < 0
	}))
	if found != string(want) {
		w.t.Fatalf("the check found %s, want %s", found, want)
	}
}

func (w *world) nextHourFinds(want policy.Condition) {
	w.t.Helper()
	w.pass(0) // the schedule has been read
	w.checkFinds(want, func() { w.pass(time.Hour) })
}

// reconcile presses a report's button, and returns the answer.
func (w *world) reconcile(who string, report driftReport) string {
	w.t.Helper()
	return w.answer(who, func() { w.must(w.Slack.Click(w.patient(), stage.SlackID(who), report.Message, "Reconcile")) })
}

// slash types /plangate in #deploys, and returns the answer.
func (w *world) slash(who, text string) string {
	w.t.Helper()
	return w.answer(who, func() { w.must(w.Slack.Command(w.patient(), stage.SlackID(who), stage.Channel, text)) })
}

// prodAsStored is what the bot remembers of prod.
func (w *world) prodAsStored() *policy.Environment {
	w.t.Helper()
	history, err := w.Server.Pipeline().Store.Environment(w.patient(), "prod")
	w.must(err)
	return history
}

func pointsAt(m, target fakeslack.Message) bool {
	return slices.ContainsFunc(m.Links(), func(link string) bool {
		link, _, _ = strings.Cut(link, "?")
		return strings.HasSuffix(link, "/archives/"+target.Channel+"/p"+strings.Replace(target.TS, ".", "", 1))
	})
}
