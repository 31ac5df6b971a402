package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// DriftRules say when an environment is checked, and what follows.
type DriftRules struct {
	Schedule     Schedule // nil for none
	ScheduleText string   // the schedule as written, to notice that it changed
	AfterApply   time.Duration
	Ignore       []string
	Reconcile    ReconcileMode
}

// ReconcileMode is how drift gets repaired.
type ReconcileMode string

// The values of drift.reconcile.
const (
	ReconcileByButton ReconcileMode = "button"
	ReconcileAuto     ReconcileMode = "auto"
	ReconcileOff      ReconcileMode = "off"
)

// Drift is what is remembered of an environment's checks.
type Drift struct {
	ScheduleText string      `json:"schedule,omitempty"`
	NextAt       time.Time   `json:"next_at,omitzero"`  // by the schedule
	ExtraAt      time.Time   `json:"extra_at,omitzero"` // one more, after an apply
	Pending      bool        `json:"pending,omitempty"` // a check is due, and has not finished
	Requesters   []Requester `json:"askers,omitempty"`  // who wants to hear how it goes

	Condition     Condition            `json:"condition,omitempty"`
	CheckedAt     time.Time            `json:"checked_at,omitzero"`
	LastSuccessAt time.Time            `json:"good_at,omitzero"`    // of the last check that could tell, drift or not
	Unchecked     int                  `json:"unchecked,omitempty"` // the last check's blind spots
	Report        int64                `json:"report,omitempty"`    // the newest that is not a reminder
	ReportedAt    time.Time            `json:"spoke_at,omitzero"`
	Since         map[string]time.Time `json:"since,omitempty"`    // when each difference was first found
	Repaired      bool                 `json:"repaired,omitempty"` // a repair was tried since the last clean check
	// Acted is what checks have done for real and no report has said yet. It outlasts a check that gave way.
	Acted []Task `json:"acted,omitempty"`
}

// Condition is what a check found.
type Condition string

// A check that could not see everything is never Clean.
const (
	Clean       Condition = "clean"
	Drifted     Condition = "drifted"
	CheckFailed Condition = "failed"
	Unfinished  Condition = "part_applied"
)

// Report is one word about drift. While checks find the same, it is edited and no other is posted.
type Report struct {
	ID        int64     `json:"id"`
	Env       string    `json:"env"`
	Channel   string    `json:"channel"`
	Commit    string    `json:"commit"` // the settled one
	Condition Condition `json:"condition"`
	Previous  Condition `json:"previous,omitempty"`

	Differences []Difference    `json:"differences,omitempty"`
	Ignored     int             `json:"ignored,omitempty"`
	Unchecked   int             `json:"unchecked,omitempty"` // blind spots
	Failure     *Failure        `json:"failure,omitempty"`
	Unapplied   []PendingCommit `json:"unapplied,omitempty"`
	WhyNotAuto  string          `json:"not_auto,omitempty"` // why `auto` left it to people
	// Overwritten is what checks put right by themselves in the report before. That it is gone is no news of a repair.
	Overwritten []Task `json:"overwritten,omitempty"`

	Checks    int       `json:"checks"`
	CreatedAt time.Time `json:"created_at"`
	CheckedAt time.Time `json:"checked_at"`
	// Reminder: this is the day's reminder of the report Of, or of unapplied commits alone. It is never edited.
	Reminder bool  `json:"reminder,omitempty"`
	Of       int64 `json:"of,omitempty"`
}

// Difference is one way in which reality is not the settled commit. It has a Change, a Task or a Name.
type Difference struct {
	Change *Change   `json:"change,omitempty"` // what would put it right
	Task   *Task     `json:"task,omitempty"`
	Name   string    `json:"name,omitempty"` // of an output that would change, or an action that would be invoked
	Since  time.Time `json:"since"`
	// Overwritten: the task ran for real, so the check that found the difference has also removed it.
	Overwritten bool `json:"overwritten,omitempty"`
}

// Standing returns the differences that are left to repair.
func (r *Report) Standing() []Difference {
	return filter(r.Differences, func(d Difference) bool { return !d.Overwritten })
}

// Acted returns the tasks with which the check itself changed hosts.
func (r *Report) Acted() (acted []Task) {
	for _, d := range r.Differences {
		if d.Overwritten {
			acted = append(acted, *d.Task)
		}
	}
	return acted
}

// subject is what drift.ignore is matched against.
func (d Difference) subject() string {
	switch {
	case d.Change != nil:
		return d.Change.Address
	case d.Task != nil:
		return d.Task.Name
	default:
		return d.Name
	}
}

// key is the same from one check to the next for as long as the difference is.
func (d Difference) key() string {
	switch {
	case d.Change != nil:
		return fmt.Sprint(d.Change.Key(), d.Change.Actions, d.Change.Attributes)
	case d.Overwritten:
		return fmt.Sprint("overwritten ", d.Task.ID, d.Task.Hosts, d.Task.Changed)
	case d.Task != nil:
		return fmt.Sprint(d.Task.File, ":", d.Task.Name, slices.Sorted(slices.Values(d.Task.Hosts)))
	default:
		return d.Name
	}
}

func differences(plan *Plan, preview *Preview) []Difference {
	var all []Difference
	if plan != nil {
		for _, change := range plan.Changes {
			all = append(all, Difference{Change: &change})
		}
		for _, output := range plan.Outputs {
			all = append(all, Difference{Name: "output." + output.Name})
		}
		for _, action := range plan.Invocations {
			all = append(all, Difference{Name: action})
		}
	}
	if preview != nil {
		for _, task := range preview.Changed {
			task.Diff = ""
			all = append(all, Difference{Task: &task})
		}
	}
	return all
}

func (rules DriftRules) ignores(d Difference) bool {
	return matchesAnyPattern(rules.Ignore, d.subject())
}

// unsafeToRepair says why this must not be applied with nobody looking, or is empty.
func (rules DriftRules) unsafeToRepair(plan *Plan, preview *Preview) string {
	switch {
	case plan != nil && slices.ContainsFunc(plan.Changes, Change.Destructive):
		return "the repair would destroy something"
	case plan.Risky():
		return "the repair has a risk"
	case preview != nil && (preview.Absent || len(preview.Blind) > 0):
		return "the playbook has blind spots"
	case slices.ContainsFunc(differences(plan, preview), rules.ignores):
		return "the repair would also change what drift.ignore names"
	default:
		return ""
	}
}

// signature is equal for two reports that say the same. A failure's details differ every time, and are left out.
func (r *Report) signature() string {
	keys := []string{string(r.Condition)}
	for _, d := range r.Differences {
		keys = append(keys, d.key())
	}
	if r.Failure != nil {
		keys = append(keys, r.Failure.Summary)
	}
	if len(r.Differences) > 0 {
		keys = append(keys, r.Commit) // its button is for that commit alone
	}
	return strings.Join(unique(keys), "\n")
}
