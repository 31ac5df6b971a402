package scenario

import (
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func (w *world) get(url string) (status int, body string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.patient(), http.MethodGet, url, nil)
	w.must(err)
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, string(text)
}

func (w *world) metrics() string {
	w.t.Helper()
	_, text := w.get(w.Server.URL() + "/metrics")
	return text
}

// measures expects a series, named without its prefix, to lie between two values.
func (w *world) measures(series string, least, most float64) {
	w.t.Helper()
	text := w.metrics()
	_, rest, found := strings.Cut(text, "\nplangate_"+series+" ")
	number, _, _ := strings.Cut(rest, "\n")
	if value, err := strconv.ParseFloat(number, 64); !found || err != nil || value < least || value > most {
		w.t.Fatalf("%s is %q, want from %v to %v", series, number, least, most)
	}
}

func (w *world) readiness(node string, want int, phrases ...string) {
	w.t.Helper()
	status, body := w.get(node + "/readyz")
	if w.says(body, phrases...); status != want {
		w.t.Fatalf("/readyz answers %d, want %d:\n%s", status, want, body)
	}
}

// urlOf is where a process that has started says that it listens.
func (w *world) urlOf(p *process) string {
	w.t.Helper()
	address := regexp.MustCompile(`listen=(127\S+)`).FindStringSubmatch(p.log.text(slog.LevelInfo))
	if address == nil {
		w.t.Fatal("the process has not said where it listens")
	}
	return "http://" + address[1]
}

func (w *world) hasLogged(message string) {
	w.t.Helper()
	w.must(w.log.await(w.patient(), func(e entry) bool { return e.message == message }))
}

func TestMetricsFollowARunItsDriftAndTheOutages(t *testing.T) {
	const plenty = 1e6
	w := newWorld(t, sample)
	w.Slack.RateLimit("chat.postMessage", 1, time.Second)
	w.serve(prodTerraform + driftRules("after_apply: 0"))
	card := w.next("prod", policy.Waiting)
	w.measures(`runs_total{env="prod",outcome="applied"}`, 0, 0)
	w.measures(`open_run{env="prod",state="waiting"}`, 1, 1)
	w.measures(`unapplied_commits{env="prod"}`, 1, 1)
	w.measures(`drift_last_good_check_timestamp_seconds{env="prod"}`, 0, 0)
	w.measures(`api_errors_total{reason="rate_limited",service="slack"}`, 1, 1)

	w.Advance(20 * time.Minute)
	w.apply(noor, card)
	w.measures(`runs_total{env="prod",outcome="applied"}`, 1, 1)
	w.measures(`approval_wait_seconds_sum`, 20*60, 20*60+patience.Seconds())
	w.omits(w.metrics(), "plangate_open_run{")

	w.terraformByHand(resource("app", "tampered"))
	w.nextHourFinds(policy.Drifted)
	good := float64(w.prodAsStored().Drift.CheckedAt.Unix())
	for _, kind := range []string{"preview", "apply", "drift"} {
		w.measures(`job_duration_seconds_count{kind="`+kind+`"}`, 1, 1)
	}
	w.measures(`drift{condition="drifted",env="prod"}`, 1, 1)
	w.measures(`drift_differences{env="prod"}`, 1, 1)

	w.putOnHost("../state/prod.tfstate", "not a state")
	w.nextHourFinds(policy.CheckFailed)
	w.measures(`drift{condition="drifted",env="prod"}`, 0, 0)
	w.measures(`drift{condition="failed",env="prod"}`, 1, 1)
	w.measures(`drift_last_good_check_timestamp_seconds{env="prod"}`, good, good)

	w.measures(`api_errors_total{reason="failed",service="github"}`, 0, 0)
	w.GitHub.SetDown(true)
	w.hasLogged("poll failed")
	w.measures(`api_errors_total{reason="failed",service="github"}`, 1, plenty)
	w.measures(`api_errors_total{reason="failed",service="git"}`, 1, plenty)

	w.configure(stage.Settings{Environments: "  prod: {}"})
	if w.Server.Reload(w.patient()) == nil {
		t.Fatal("an environment with no tools was put in force")
	}
	w.measures(`config_last_reload_successful`, 0, 0)

	w.hasLogged("connected to Slack")
	w.readiness(w.Server.URL(), http.StatusOK, "database: ok", "slack: ok")
	w.Slack.SetDown(true)
	w.Slack.DropSockets()
	w.hasLogged("cannot connect to Slack")
	w.readiness(w.Server.URL(), http.StatusServiceUnavailable, "database: ok", "slack: not ready")
	if status, _ := w.get(w.Server.URL() + "/healthz"); status != http.StatusOK {
		t.Errorf("/healthz answers %d while Slack is down, and would get the bot restarted", status)
	}
}

func TestInHTTPModeReadinessAsksSlack(t *testing.T) {
	w := newWorld(t, sample)
	w.serveWith(stage.Settings{Environments: prodTerraform, Slack: "mode: http"})
	w.readiness(w.Server.URL(), http.StatusOK, "slack: ok")
	w.Slack.SetDown(true)
	w.restart()
	w.readiness(w.Server.URL(), http.StatusServiceUnavailable, "database: ok", "slack: not ready")
}
