package policy

import (
	"slices"
	"time"
)

// VerifyAgain is the button under a failed verification.
const VerifyAgain Action = "verify_again"

// Verification is the newest round of the checks that follow a run's apply. The run has ended by then,
// so whatever becomes of a round, it can only be made again.
type Verification struct {
	Round   int                 `json:"round"`
	Outcome VerificationOutcome `json:"outcome"`
	Checks  []Guardrail         `json:"checks,omitempty"`
	Error   string              `json:"error,omitempty"` // why no check could run
	EndedAt time.Time           `json:"ended_at,omitzero"`
}

// VerificationOutcome is how a round stands. The empty one belongs to a run that is not verified.
type VerificationOutcome string

// The ways in which a round stands.
const (
	VerificationRunning VerificationOutcome = "running"
	VerificationPassed  VerificationOutcome = "passed"
	VerificationFailed  VerificationOutcome = "failed"
)

// Names returns the checks that have passed, or those that have not.
func (v Verification) Names(passed bool) (names []string) {
	for _, check := range v.Checks {
		if (check.Outcome == GuardrailPassed) == passed {
			names = append(names, check.Name)
		}
	}
	return names
}

// String is the result of a round that has ended.
func (v Verification) String() string {
	switch {
	case v.Outcome == VerificationPassed:
		return "Verified by " + sentence(v.Names(true), "and") + "."
	case v.Error != "":
		return "The verification could not run."
	default:
		return "The verification failed at " + sentence(v.Names(false), "and") + "."
	}
}

// beginProbation follows an apply that has succeeded.
func (g Gate) beginProbation(r *Run) {
	probation := &g.Env.Probation
	switch {
	case r.Request.Kind == AskUnlock:
	case r.Request.Kind == AskCatchUp && !g.Rules.Verify: // the soak is not begun again
	case r.Request.Kind == AskDestroy: // it proves nothing about the commit
		probation.owe()
	case !g.Rules.Verify && g.Rules.Soak == 0:
		*probation = Probation{}
	case r.Request.hasRemainder(): // the checks expect the whole commit
		*probation = Probation{Run: r.ID, Stage: Untested}
	case g.Rules.Verify:
		g.verify(r)
	default:
		g.soak(r)
	}
}

func (g Gate) verify(r *Run) {
	r.Verification = Verification{Round: r.Verification.Round + 1, Outcome: VerificationRunning}
	g.Env.Probation = Probation{Run: r.ID, Stage: Verifying}
}

func (g Gate) soak(r *Run) {
	if g.Env.RolledBack != nil {
		g.Env.Probation = Probation{Run: r.ID, Stage: Withdrawn}
		return
	}
	g.Env.Probation = Probation{Run: r.ID, Stage: Soaking, Since: g.Now, Until: g.Now.Add(g.Rules.Soak)}
}

// RecordVerification ends the round that is running, and reports whether there was one. problem is why no check could run.
func (g Gate) RecordVerification(r *Run, checks []Guardrail, problem string) bool {
	if g.Env.AwaitsVerification() != r.ID {
		return false
	}
	r.Verification = Verification{Round: r.Verification.Round, Outcome: VerificationPassed, Checks: checks, Error: problem, EndedAt: g.Now}
	if problem == "" && len(checks) > 0 && len(r.Verification.Names(false)) == 0 {
		g.soak(r)
		return true
	}
	r.Verification.Outcome = VerificationFailed
	g.Env.Probation.Stage = VerifyFailed
	return true
}

// AwaitsVerification returns the run whose checks have yet to be run, or 0.
func (e *Environment) AwaitsVerification() int64 {
	if e.Probation.Stage != Verifying {
		return 0
	}
	return e.Probation.Run
}

// CanVerifyAgain reports whether the run's verification has failed, and nothing has been applied since.
func (g Gate) CanVerifyAgain(r *Run) bool {
	env := g.Env
	return env.Probation.Run == r.ID && env.Probation.Stage == VerifyFailed && !env.PartApplied && env.LockedByRun == 0
}

// Concerned returns who should hear of a failed verification: the run's authors, and those who approved it.
func (g Gate) Concerned(r *Run) []Person {
	approved := func(p Person) bool {
		return slices.ContainsFunc(r.ActiveDecisions(), func(d Decision) bool { return d.Action == Approve && d.By == p.Name })
	}
	if people := filter(g.Rules.People, func(p Person) bool { return approved(p) || g.author(r, p) }); len(people) > 0 {
		return people
	}
	return g.listed(g.Rules.Approvers)
}
