package policy

import (
	"fmt"
	"slices"
	"time"
)

// Probation is the time after an apply in which the environments that come later wait. The zero Probation is none.
type Probation struct {
	Env   string         `json:"env,omitempty"` // only in another environment's EarlierProbations
	Run   int64          `json:"run,omitempty"`
	Stage ProbationStage `json:"stage"`
	Since time.Time      `json:"since,omitzero"` // these two, of a soak
	Until time.Time      `json:"until,omitzero"`
}

// ProbationStage is what a Probation waits for.
type ProbationStage string

// Only a whole apply of the branch, with its verification, ends Untested or Withdrawn.
const (
	Verifying    ProbationStage = "verifying"
	VerifyFailed ProbationStage = "failed"
	Untested     ProbationStage = "untested"
	Withdrawn    ProbationStage = "withdrawn" // rolled back, so what was verified is not what is being promoted
	Soaking      ProbationStage = "soaking"
)

// The topics of the stops that a Probation puts in the way of later environments.
const (
	TopicVerification Topic = "verification"
	TopicSoak         Topic = "soak"
)

// AfterProbation is the cause of a run that follows one which expired while it waited for a Probation to end.
const AfterProbation Cause = "verified"

// clause completes a sentence that has named the environment.
func (p Probation) clause() string {
	switch p.Stage {
	case Verifying:
		return "which is being verified."
	case VerifyFailed:
		return "whose verification failed."
	case Withdrawn:
		return "which was rolled back."
	case Soaking:
		return "which soaks until " + clock(p.Until) + "."
	default:
		return "whose last change has not been verified."
	}
}

// notes are for the environment's own status.
func (p Probation) notes() []string {
	switch p.Stage {
	case Verifying:
		return []string{fmt.Sprintf("Verifying run %d.", p.Run)}
	case VerifyFailed:
		return []string{fmt.Sprintf("The verification of run %d failed.", p.Run)}
	case Soaking:
		return []string{"Soaking until " + clock(p.Until) + "."}
	case Untested:
		return []string{"Its last change has not been verified."}
	default:
		return nil
	}
}

// needsApply reports a Probation that a run cannot end by needing nothing. Otherwise an author could mend a failed
// check by editing its script, with no second person.
func (p Probation) needsApply() bool {
	return p.Stage == VerifyFailed || p.Stage == Untested || p.Stage == Withdrawn
}

// probationNeeds reports whether it takes applying the run to end the probation. One that stays rolled back never does.
func (e *Environment) probationNeeds(r *Run) bool {
	return e.Probation.needsApply() && (e.RolledBack == nil || r.Commit != e.RolledBack.To)
}

// owe keeps the later environments waiting when the run's own checks can no longer be made.
func (p *Probation) owe() {
	if p.Stage == Verifying || p.Stage == VerifyFailed {
		*p = Probation{Run: p.Run, Stage: Untested}
	}
}

// earlierProbations returns those of the environments in `after`, and of all that come before them.
func (g Gate) earlierProbations() (all []Probation) {
	for _, up := range g.Upstream {
		own := up.Probation
		own.Env = up.Name
		for _, p := range append([]Probation{own}, up.EarlierProbations...) {
			known := p.Env == g.Env.Name || slices.ContainsFunc(all, func(other Probation) bool { return other.Env == p.Env })
			if p.Stage != "" && !known {
				all = append(all, p)
			}
		}
	}
	return all
}

func (g Gate) judgeVerified(r *Run, v *Verdict) (findings []Finding) {
	own := g.Env.Probation
	if g.Env.probationNeeds(r) && r.State == Waiting && r.Request.Settles() && !r.promotesNothing() {
		findings = append(findings, Warning.finding(TopicVerification,
			"Later environments wait for %s, %s Applying this run lets them go on, even if it changes nothing, provided that it is verified.",
			r.Env, own.clause()))
	}
	if own.Run == r.ID && own.Stage == Soaking && !g.passed(own.Until) {
		v.SoaksUntil = own.Until
	}
	v.Verifying = g.Env.AwaitsVerification() == r.ID
	if r.State == Held || r.promotesNothing() {
		return findings
	}
	for _, p := range g.earlierProbations() {
		wait := Finding{Level: Stop, Topic: TopicVerification, Run: p.Run, Text: "Waiting for " + p.Env + ", " + p.clause()}
		if p.Stage == Soaking {
			wait.Topic = TopicSoak
		}
		if !g.passed(p.Until) {
			findings = append(findings, wait)
			v.UpstreamsSettled = filter(v.UpstreamsSettled, func(name string) bool { return name != p.Env })
		}
	}
	return findings
}

// promotesNothing reports a run that brings no commit which the earlier environments could be trying out.
func (r *Run) promotesNothing() bool {
	return !r.Request.FollowsBranch() || r.Repair != "" && r.Commit == r.Base
}

// UpdateProbations ends a soak that is over by the settings in force, and passes on the earlier environments' probations.
// It reports whether the newest run expired while it waited for those, and can now be planned again.
func (g Gate) UpdateProbations() (replan bool) {
	env := g.Env
	if env.PartApplied { // what is there is no longer what the run applied
		env.Probation.owe()
	}
	if own := &env.Probation; own.Stage == Soaking {
		own.Until = own.Since.Add(g.Rules.Soak)
		if g.passed(own.Until) {
			*own = Probation{}
		}
	}
	env.EarlierProbations = g.earlierProbations()
	if env.ExpiredOnProbation == 0 || len(env.EarlierProbations) > 0 {
		return false
	}
	replan = env.ExpiredOnProbation == env.LastRun
	env.ExpiredOnProbation = 0
	return replan
}

// ReplanAfterProbation plans again a run that expired while an earlier environment was verified or soaked.
func (g Gate) ReplanAfterProbation(expired *Run) *Run {
	return g.replan(expired, AfterProbation, expired.AskedBy)
}

// Equal reports whether the two would read the same on a card.
func (p Probation) Equal(other Probation) bool {
	return p.Env == other.Env && p.Run == other.Run && p.Stage == other.Stage && p.Until.Equal(other.Until)
}
