package config

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ has to work in a container that has no zone files

	"github.com/robfig/cron/v3"

	"github.com/plangate/plangate/policy"
)

// Schedule is five cron fields or a descriptor such as @every 1h, optionally after CRON_TZ=Zone.
type Schedule string

// UnmarshalText refuses a schedule that is malformed or never comes.
func (s *Schedule) UnmarshalText(text []byte) error {
	*s = Schedule(strings.Join(strings.Fields(string(text)), " "))
	_, err := s.parse()
	return err
}

func (s Schedule) parse() (policy.Schedule, error) {
	const shape = `write five fields, such as "0 * * * *" or "CRON_TZ=Asia/Tokyo 0 16 * * FRI", or "@every 1h"`
	if s == "" {
		return nil, nil
	}
	// The library panics on a zone with nothing after it.
	if strings.Contains(string(s), "TZ=") && !strings.Contains(string(s), " ") {
		return nil, fmt.Errorf("%q has a zone and no schedule: %s", s, shape)
	}
	spelled := string(s)
	zone, every, interval := strings.Cut(spelled, "@every ")
	if interval {
		every = daysInHours(every)
		spelled = zone + "@every " + every
	}
	parsed, err := cron.ParseStandard(spelled)
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule (%w): %s", s, err, shape)
	}
	// It also takes any shorter time, 0 or negative too, for a second.
	if d, _ := time.ParseDuration(every); interval && d < time.Second {
		return nil, fmt.Errorf("%q is too often: give at least 1s", s)
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q never comes: check the day and the month", s)
	}
	return parsed, nil
}

// ReconcileMode is drift.reconcile.
type ReconcileMode policy.ReconcileMode

// UnmarshalText checks the choice.
func (m *ReconcileMode) UnmarshalText(text []byte) error { return choose(m, text) }

func (ReconcileMode) choices() []string {
	return []string{string(policy.ReconcileByButton), string(policy.ReconcileAuto), string(policy.ReconcileOff)}
}

// completeSchedules adds the freeze windows and the drift rules to the environment's Rules.
func (e *Environment) completeSchedules(where lines, at string) error {
	for i, w := range e.Freeze {
		key := fmt.Sprintf("%s.freeze[%d]", at, i)
		switch {
		case w.Schedule == "" || w.For <= 0 || strings.TrimSpace(w.Reason) == "":
			return where.mistake(key, "a freeze needs schedule, for and reason")
		case strings.Contains(string(w.Schedule), "@every"):
			return where.mistake(key+".schedule", "@every has no fixed start, so it cannot begin a freeze: write five fields")
		}
		starts, _ := w.Schedule.parse() // checked when it was read
		e.Rules.Windows = append(e.Rules.Windows, policy.Window{Starts: starts, For: time.Duration(w.For), Reason: w.Reason})
	}
	if key := at + ".drift.channel"; e.Drift.Channel == "" && where[key] != 0 {
		return where.mistake(key, `this has no value; a "#name" needs quotes, or YAML reads it as a comment`)
	}
	schedule, _ := e.Drift.Schedule.parse()
	e.Rules.Drift = policy.DriftRules{
		Schedule: schedule, ScheduleText: string(e.Drift.Schedule), AfterApply: time.Duration(e.Drift.AfterApply),
		Ignore: e.Drift.Ignore, Reconcile: policy.ReconcileMode(e.Drift.Reconcile),
	}
	return nil
}
