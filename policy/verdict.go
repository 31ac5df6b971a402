package policy

import (
	"cmp"
	"fmt"
	"slices"
)

// Verdict is how a run stands before the gate right now. The card, the click and the apply all use the same one.
type Verdict struct {
	Findings []Finding // stops, then holds, then warnings; holds that were lifted are left out

	Held       []Commit // not from a merged pull request, and not accepted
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
	AuthorsAmongNeeded bool     // some of Wanted wrote part of the range, and cover only the rest
}

// Judge applies the rules to a run.
func (g Gate) Judge(r *Run) Verdict {
	g = g.forRun(r)
	v := Verdict{Held: g.held(r)}
	v.Counted = filter(r.ActiveDecisions(), func(d Decision) bool {
		_, counts := g.decider(d)
		return counts
	})
	for _, up := range g.Upstream {
		if r.Traced && up.unsettled(r.After) == "" {
			v.UpstreamsSettled = append(v.UpstreamsSettled, up.Name)
		}
	}
	g.judgeDestroy(r, &v)
	g.judgeChecks(r, &v)
	g.judgeApprovals(r, &v)
	g.judgeUnknownAuthors(r, &v)
	if len(v.Held) > 0 {
		v.NeededFrom = filter(g.listed(g.Rules.Approvers, g.Rules.Admins), func(p Person) bool {
			return len(g.coveredBy(p, v.Held)) > 0
		})
		v.Findings = append(v.Findings, Finding{Level: Hold, Topic: TopicProvenance,
			Text: count(len(v.Held), "commit") + " did not come from a merged pull request. Someone else has to Accept that."})
	}
	if g.Env.LockedByRun != 0 {
		v.Findings = append(v.Findings, Finding{Level: Stop, Topic: topicLocked, Text: g.Env.LockReason()})
	}
	waived := g.liftedKeys(r, Waive)
	for _, f := range slices.Concat(g.timing(r), r.Findings) {
		if f.Level != Hold || !waived[string(f.Topic)] {
			v.Findings = append(v.Findings, f)
		}
	}
	gravity := []Level{Stop, Hold, Warning}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(gravity, a.Level), slices.Index(gravity, b.Level))
	})
	return v
}

// LockReason says why nothing runs in the environment, or is empty.
func (e *Environment) LockReason() string {
	if e.LockedByRun == 0 {
		return ""
	}
	return fmt.Sprintf("Nobody knows how run %d ended. An admin has to look at the state, then run /plangate clear %s.", e.LockedByRun, e.Name)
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

// closedReason says why the gate is shut, or is empty.
func (v Verdict) closedReason() string {
	if f, ok := v.Blocker(); ok {
		return f.Text
	}
	if v.Missing > 0 {
		return "It lacks " + count(v.Missing, "approval") + " under the rules now in force."
	}
	return ""
}

// timing is the rules about when a run may be applied, which breaking the glass sets aside.
func (g Gate) timing(r *Run) []Finding {
	if g.glassBrokenBy != "" || r.State == Held {
		return nil
	}
	findings := g.waits(r)
	if freeze, frozen := g.Freeze(); frozen {
		findings = append(findings, Finding{Level: Stop, Topic: TopicFreeze, Text: freeze.String()})
	}
	return findings
}

func (g Gate) held(r *Run) []Commit {
	if _, broken := g.glassBreaker(r); broken {
		return nil
	}
	return filter(r.Range, func(c Commit) bool { return c.Origin != Merged && !c.Exempt && !g.Env.HasAccepted(c) })
}

func (g Gate) coveredBy(p Person, held []Commit) []Commit {
	return filter(held, func(c Commit) bool { return g.covers(p, c) })
}

// judgeDestroy is G6.
func (g Gate) judgeDestroy(r *Run, v *Verdict) {
	if r.Plan == nil {
		return
	}
	allowed := g.liftedKeys(r, AllowDestroy)
	for _, change := range r.Plan.Changes {
		switch g.Rules.Destroy.Judge(change) {
		case Harmless:
		case Preallowed:
			v.Preallowed = append(v.Preallowed, change)
		case Forbidden:
			v.Forbidden = append(v.Forbidden, change)
		default:
			if allowed[change.Key()] {
				v.Allowed = append(v.Allowed, change)
			} else {
				v.Blocked = append(v.Blocked, change)
			}
		}
	}
	if len(v.Forbidden) > 0 {
		v.Findings = append(v.Findings, Finding{Level: Stop, Topic: TopicNever, Text: fmt.Sprintf(
			"destroy.never protects %s that this plan would destroy. Merge a change that keeps it.", count(len(v.Forbidden), "resource"))})
	}
	if len(v.Blocked) > 0 {
		from := ", from someone other than each commit's author"
		if g.glassBrokenBy != "" || g.Rules.SelfApproval {
			from = ""
		}
		v.Findings = append(v.Findings, Finding{Level: Hold, Topic: TopicDestroy, Text: fmt.Sprintf(
			"%s would be destroyed. That takes Allow destroy first%s.", count(len(v.Blocked), "resource"), from)})
	}
}

// judgeApprovals is G5.
func (g Gate) judgeApprovals(r *Run, v *Verdict) {
	approvers, approved := g.listed(g.Rules.Approvers), g.deciders(r, Approve)
	var lacking []Commit
	var impossible *Commit
	for _, c := range r.commitsToApprove() {
		missing := g.Rules.Approvals - g.covering(approved, c)
		if missing <= 0 {
			continue
		}
		v.Missing, lacking = max(v.Missing, missing), append(lacking, c)
		if g.covering(approvers, c) < g.Rules.Approvals {
			impossible = &c
		}
	}
	if g.Rules.Approvals == 0 {
		lacking = r.commitsToApprove() // any hold still needs a second person
	}
	for _, p := range approvers {
		covered := len(g.coveredBy(p, lacking))
		if covered > 0 && !includes(approved, p) {
			v.NeededFrom, v.AuthorsAmongNeeded = append(v.NeededFrom, p), v.AuthorsAmongNeeded || covered < len(lacking)
		}
	}
	if impossible != nil {
		v.Findings = append(v.Findings, Finding{Level: Stop, Topic: topicApprovers, Text: fmt.Sprintf(
			"%s needs %s, but only %d of the approvers had no hand in it. Add someone to `approvers`.",
			Short(impossible.SHA), count(g.Rules.Approvals, "approval"), g.covering(approvers, *impossible))})
	}
}
