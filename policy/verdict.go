package policy

import (
	"cmp"
	"slices"
	"time"
)

// Verdict is how a run stands before the gate right now. The card, the click and the apply all use the same one.
type Verdict struct {
	Findings []Finding // stops, then holds, then warnings; holds that were lifted are left out
	Waived   []Finding // the holds that Waive has lifted

	Holds []CommitHold // one for each rule that holds commits until Accept
	Held  []Commit     // the commits of them all

	Forbidden  []Change // by destroy.never
	Blocked    []Change
	Allowed    []Change // by a person, for this run
	Preallowed []Change // by destroy.allow

	Unknown    []UnknownAuthor // who hold the run
	Attributed []Attribution   // the answers that make their givers authors

	Passed           []string   // guardrails and required checks
	UpstreamsSettled []string   // the environments in `after` that have nothing unsettled
	Counted          []Decision // the approvals and lifted holds that count under the rules now in force

	Missing            int      // approvals still lacking, for the commit that lacks most
	NeededFrom         []Person // whose approval, or Accept while the run is held, would help
	AuthorsAmongNeeded bool     // some of NeededFrom wrote part of the range, and cover only the rest
	Destroyers         []Person // who can allow the destroy, if that is not for the approvers
	PartlyLifted       Action   // lifted so far only by authors; NeededFrom then names those who can finish that

	Appointment *Appointment // of a waiting run that was approved for later
	Verifying   bool         // its checks are running, or about to
	SoaksUntil  time.Time    // of an applied run that keeps the later environments waiting
}

// Judge applies the rules to a run.
func (g Gate) Judge(r *Run) Verdict {
	g = g.forRun(r)
	var v Verdict
	v.Counted = filter(r.ActiveDecisions(), func(d Decision) bool {
		_, counts := g.decider(d)
		return counts
	})
	var findings []Finding
	for _, rule := range allRules {
		if rule.live == nil {
			continue
		}
		found := rule.live(g, r, &v)
		if !g.setsAside(rule) {
			findings = append(findings, found...)
		}
	}
	findings = slices.Concat(findings, g.judgeHeld(r, &v), r.Findings)
	waived := g.liftedKeys(r, Waive)
	lifted := func(f Finding) bool { return f.waivable() && waived[string(f.Topic)] }
	v.Waived = filter(findings, lifted)
	v.Findings = filter(findings, func(f Finding) bool { return !lifted(f) })
	gravity := []Level{Stop, Hold, Warning}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(gravity, a.Level), slices.Index(gravity, b.Level))
	})
	g.awaitLifts(r, &v)
	return v
}

// Blocker returns the gravest hold or stop that stands.
func (v Verdict) Blocker() (Finding, bool) {
	if len(v.Findings) == 0 || v.Findings[0].Level == Warning {
		return Finding{}, false
	}
	return v.Findings[0], true
}

// Waivable returns the holds that Waive would lift.
func (v Verdict) Waivable() []Finding { return filter(v.Findings, Finding.waivable) }

// Open reports whether nothing holds or stops the run, and it has its approvals.
func (v Verdict) Open() bool { return v.closedReason() == "" }

// closedReason says why the gate is closed, or is empty.
func (v Verdict) closedReason() string {
	if f, ok := v.Blocker(); ok {
		return f.Text
	}
	if v.Missing > 0 {
		return "It lacks " + count(v.Missing, "approval") + " under the rules now in force."
	}
	return ""
}
