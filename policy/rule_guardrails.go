package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Guardrail is what came of one check of the code or the plan.
type Guardrail struct {
	Name       string           `json:"name"`
	Outcome    GuardrailOutcome `json:"outcome"`
	Violations []Violation      `json:"objections,omitempty"` // the first MaxViolations
	Total      int              `json:"total,omitempty"`      // of all its violations
	Error      string           `json:"error,omitempty"`      // why it broke
}

// MaxViolations is how many violations a Guardrail keeps. Its log has them all.
const MaxViolations = 200

// GuardrailOutcome is how a guardrail ended. Anything but Passed, the empty one too, has not passed.
type GuardrailOutcome string

// The ways in which a guardrail ends.
const (
	GuardrailPassed  GuardrailOutcome = "passed"
	GuardrailFailed  GuardrailOutcome = "objected" // it ran and found things
	GuardrailErrored GuardrailOutcome = "broke"    // it was missing, crashed, timed out, or printed something unreadable
)

// Violation is one finding of a guardrail.
type Violation struct {
	File string `json:"file,omitempty"` // from the repository's root; empty if it names none
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// Verdict is the outcome in a few words.
func (g Guardrail) Verdict() string {
	switch g.Outcome {
	case GuardrailPassed:
		return "passed"
	case GuardrailFailed:
		if slices.ContainsFunc(g.Violations, func(o Violation) bool { return o.File == "" }) {
			return "failed" // these are lines of a command's output, and their number means nothing
		}
		return "failed with " + count(g.Total, "finding")
	default:
		return "could not run, so it has not passed"
	}
}

// Place is the file and line, as far as they are known.
func (o Violation) Place() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

func (o Violation) String() string { return strings.TrimSpace(o.Place() + " " + o.Text) }

// InScope reports whether a guardrail that needs those tools has anything to judge in this run.
// A change to Terraform alone runs the playbook too, but does not make its files part of the run.
func (r *Run) InScope(needs Tools) bool {
	playbook := r.Scope.AnsibleChanged || r.Scope.Ansible && (r.AskedBy != "" || r.Repair != "")
	return (!needs.Terraform || r.Scope.Terraform) && (!needs.Ansible || playbook)
}

func (Gate) judgeGuardrails(r *Run, v *Verdict) (findings []Finding) {
	for _, guardrail := range r.Guardrails {
		next := "Mend the cause, then press Plan again."
		switch guardrail.Outcome {
		case GuardrailPassed:
			v.Passed = append(v.Passed, guardrail.Name)
			continue
		case GuardrailFailed:
			next = "Merge a fix."
		default:
		}
		findings = append(findings, Stop.finding(TopicGuardrail, "The guardrail %s %s. %s", guardrail.Name, guardrail.Verdict(), next))
	}
	return findings
}
