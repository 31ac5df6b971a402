package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/plangate/plangate/policy"
)

// Job is one use of an environment's tools.
type Job string

// The jobs that are timed.
const (
	Preview     Job = "preview"
	Apply       Job = "apply"
	DriftCheck  Job = "drift"
	PullRequest Job = "pull_request"
)

// Service is something outside that plangate calls.
type Service string

// Git is the fetch of a repository, wherever that is.
const (
	Slack  Service = "slack"
	GitHub Service = "github"
	Git    Service = "git"
)

// Fault is how a call failed.
type Fault string

// Failed is all that is neither of the others, such as a timeout or a 500.
const (
	RateLimited Fault = "rate_limited"
	Refused     Fault = "refused"
	Failed      Fault = "failed"
)

var outcomes = []policy.State{
	policy.Applied, policy.Unneeded, policy.Failed, policy.Interrupted, policy.Stale, policy.Superseded, policy.Discarded, policy.Expired,
}

// Set is what one node has counted since it started.
type Set struct {
	registry  *prometheus.Registry
	runs      *prometheus.CounterVec
	waits     prometheus.Histogram
	jobs      *prometheus.HistogramVec
	apiErrors *prometheus.CounterVec
	reloaded  prometheus.Gauge
}

// New returns a set in which nothing has happened.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	s := &Set{
		registry: registry,
		runs: with.NewCounterVec(prometheus.CounterOpts{
			Name: "plangate_runs_total", Help: "Runs that ended, by their last state.",
		}, []string{"env", "outcome"}),
		waits: with.NewHistogram(prometheus.HistogramOpts{
			Name: "plangate_approval_wait_seconds", Help: "Time from a finished preview to the approval that lets it go.",
			Buckets: []float64{10, 60, 300, 900, 1800, 3600, 4 * 3600, 8 * 3600, 24 * 3600, 72 * 3600},
		}),
		jobs: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "plangate_job_duration_seconds", Help: "Time that a preview, an apply, a drift check or a pull request's preview took.",
			Buckets: []float64{1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600},
		}, []string{"kind"}),
		apiErrors: with.NewCounterVec(prometheus.CounterOpts{
			Name: "plangate_api_errors_total", Help: "Calls to Slack or GitHub, and Git fetches, that did not succeed.",
		}, []string{"service", "reason"}),
		reloaded: with.NewGauge(prometheus.GaugeOpts{
			Name: "plangate_config_last_reload_successful", Help: "0 if the last reload was refused, so that the file is not what is in force.",
		}),
	}
	s.Reloaded(true)
	// Prometheus sees no increase in a series that is born at 1, so each starts at 0.
	for _, job := range []Job{Preview, Apply, DriftCheck, PullRequest} {
		s.jobs.WithLabelValues(string(job))
	}
	for _, service := range []Service{Slack, GitHub} {
		for _, fault := range []Fault{RateLimited, Refused, Failed} {
			s.apiErrors.WithLabelValues(string(service), string(fault))
		}
	}
	s.apiErrors.WithLabelValues(string(Git), string(Failed))
	return s
}

// Expect starts the environments' counts at 0.
func (s *Set) Expect(environments []string) {
	for _, env := range environments {
		for _, outcome := range outcomes {
			s.runs.WithLabelValues(env, string(outcome))
		}
	}
}

// Moved takes note of a run that has just reached its state.
func (s *Set) Moved(run *policy.Run, now time.Time) {
	switch {
	case run.State == policy.Approved && !run.PreviewedAt.IsZero():
		s.waits.Observe(now.Sub(run.PreviewedAt).Seconds())
	case run.TooEarly(): // another takes its place, and nobody should be paged
		s.runs.WithLabelValues(run.Env, string(policy.Superseded)).Inc()
	case !run.State.Open():
		s.runs.WithLabelValues(run.Env, string(run.State)).Inc()
	}
}

// Time starts a job's clock.
func (s *Set) Time(job Job) (stop func()) {
	timer := prometheus.NewTimer(s.jobs.WithLabelValues(string(job)))
	return func() { timer.ObserveDuration() }
}

// CallFailed counts nothing on a nil set, which is what a command that only asks has.
func (s *Set) CallFailed(service Service, fault Fault) {
	if s != nil {
		s.apiErrors.WithLabelValues(string(service), string(fault)).Inc()
	}
}

// Reloaded records how the last reload went.
func (s *Set) Reloaded(ok bool) { s.reloaded.Set(truth(ok)) }

// Handler serves the set, with the snapshot that read gives for each request. If that fails, the rest is served still.
func (s *Set) Handler(read func(*http.Request) (Snapshot, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		snapshot, err := read(r)
		now := prometheus.NewRegistry()
		now.MustRegister(collector{snapshot: snapshot, readable: err == nil})
		promhttp.HandlerFor(prometheus.Gatherers{s.registry, now}, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	})
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
