package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plangate/plangate/policy"
)

// Snapshot is what the database says now. It is the same on every node, and outlives a restart.
type Snapshot struct {
	Environments []*policy.Environment
	OpenRuns     map[string]policy.State  // by environment
	QueueAges    map[string]time.Duration // by queue: how long its oldest job has been due
	Stalls       []policy.Stall           // at most one for each environment and kind
}

var (
	databaseUp = gauge("database_up", "0 if the database could not be read, so that the gauges of queues and environments are absent.")
	queueAge   = gauge("queue_age_seconds", "How long the oldest job that is due has waited for a worker.", "queue")
	openRun    = gauge("open_run", "1 for the state of the environment's open run; absent if it has none.", "env", "state")
	locked     = gauge("environment_shut", "1 while an interrupted apply waits for an admin.", "env")
	stalled    = gauge("stalled", "1 while something is stuck; absent otherwise. env is empty if it is the whole installation.", "env", "kind")
	unapplied  = gauge("unapplied_commits", "Commits on the branch that are not settled.", "env")
	condition  = gauge("drift", "1 for what the last drift check found; absent before the first.", "env", "condition")
	drifted    = gauge("drift_differences", "Resources, outputs and tasks that are known to have drifted.", "env")
	lastGood   = gauge("drift_last_good_check_timestamp_seconds", "When a drift check last ran to its end, drift or not; 0 if none has.", "env")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("plangate_"+name, help, labels, nil)
}

type collector struct {
	snapshot Snapshot
	readable bool
}

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	set := func(gauge *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	}
	set(databaseUp, truth(c.readable))
	if !c.readable {
		return
	}
	for queue, age := range c.snapshot.QueueAges {
		set(queueAge, age.Seconds(), queue)
	}
	for _, stall := range c.snapshot.Stalls {
		set(stalled, 1, stall.Env, string(stall.Kind))
	}
	for _, env := range c.snapshot.Environments {
		if state, open := c.snapshot.OpenRuns[env.Name]; open {
			set(openRun, 1, env.Name, string(state))
		}
		set(locked, truth(env.LockedByRun != 0), env.Name)
		set(unapplied, float64(len(env.Unapplied)), env.Name)
		set(lastGood, float64(max(env.Drift.LastSuccessAt.Unix(), 0)), env.Name)
		if env.Drift.Condition == "" {
			continue
		}
		set(drifted, float64(len(env.Drift.Since)), env.Name)
		for _, found := range []policy.Condition{policy.Clean, policy.Drifted, policy.CheckFailed, policy.Unfinished} {
			set(condition, truth(found == env.Drift.Condition), env.Name, string(found))
		}
	}
}
