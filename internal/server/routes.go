package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/policy"
)

// probeTimeout is within what Prometheus and the usual health checks allow.
const probeTimeout = 3 * time.Second

// routes are those of a node that is told to stop by the end of running.
func (s *Server) routes(running context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { s.serveReadiness(running, w, r) })
	mux.Handle("GET /metrics", s.metrics.Handler(s.snapshot))
	if s.bot == nil {
		return mux
	}
	if s.secrets.WebhookSecret != "" {
		mux.HandleFunc("POST /github/webhook", s.ServeWebhook)
	}
	if s.Pipeline().Config.Slack.Mode == config.HTTPMode {
		s.bot.Route(mux)
	}
	return mux
}

// serveReadiness gives the causes to the log alone, since anyone may be asking.
func (s *Server) serveReadiness(running context.Context, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	status := http.StatusOK
	report := &strings.Builder{}
	check := func(part string, err error) {
		verdict := "ok"
		if err != nil {
			status = http.StatusServiceUnavailable
			verdict = "not ready"
			s.options.Log.Warn("not ready", "part", part, "error", err)
		}
		fmt.Fprintf(report, "%s: %s\n", part, verdict)
	}
	stalls, err := s.Pipeline().Stalls(ctx)
	if i := slices.IndexFunc(stalls, func(s policy.Stall) bool { return s.Kind == policy.DatabaseUnwritable }); i >= 0 {
		err = errors.New(stalls[i].Text)
	}
	check("database", err)
	if s.bot != nil {
		check("slack", s.bot.Ready(ctx))
	}
	for _, stall := range stalls { // no reason to take a node that works out of service
		fmt.Fprintln(report, strings.TrimSpace(fmt.Sprintf("stalled: %s %s", stall.Kind, stall.Env)))
	}
	if running.Err() != nil {
		status = http.StatusServiceUnavailable
		fmt.Fprintln(report, "stopping")
	}
	w.WriteHeader(status)
	fmt.Fprint(w, report)
}

func (s *Server) snapshot(r *http.Request) (now metrics.Snapshot, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	configured := s.Pipeline().Config.Environments
	var queues []string
	for _, env := range configured {
		queues = append(queues, string(env.Queue))
	}
	now.QueueAges, err = s.store.QueueAges(ctx, queues)
	if err != nil {
		return now, err
	}
	now.OpenRuns, err = s.store.OpenStates(ctx)
	if err != nil {
		return now, err
	}
	now.Stalls, err = s.Pipeline().Stalls(ctx)
	if err != nil {
		return now, err
	}
	remembered, err := s.store.Environments(ctx)
	now.Environments = slices.DeleteFunc(remembered, func(env *policy.Environment) bool { return configured[env.Name] == nil })
	return now, err
}
