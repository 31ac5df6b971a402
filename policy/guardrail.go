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
	Objections []Objection      `json:"objections,omitempty"` // the first MaxObjections
	Total      int              `json:"total,omitempty"`      // of all its objections
	Error      string           `json:"error,omitempty"`      // why it broke
}

// MaxObjections is how many objections a Guardrail keeps. Its log has them all.
const MaxObjections = 200

// GuardrailOutcome is how a guardrail ended. Anything but Passed, the empty one too, has not passed.
type GuardrailOutcome string

// The ways in which a guardrail ends.
const (
	Passed   GuardrailOutcome = "passed"
	Objected GuardrailOutcome = "objected" // it ran and found things
	Broke    GuardrailOutcome = "broke"    // it was missing, crashed, timed out, or printed something unreadable
)

// Objection is one finding of a guardrail.
type Objection struct {
	File string `json:"file,omitempty"` // from the repository's root; empty if it names none
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// Verdict is the outcome in a few words.
func (g Guardrail) Verdict() string {
	switch g.Outcome {
	case Passed:
		return "passed"
	case Objected:
		if slices.ContainsFunc(g.Objections, func(o Objection) bool { return o.File == "" }) {
			return "failed" // these are lines of a command's output, and their number means nothing
		}
		return "failed with " + count(g.Total, "finding")
	default:
		return "could not run, so it has not passed"
	}
}

// Place is the file and line, as far as they are known.
func (o Objection) Place() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

func (o Objection) String() string { return strings.TrimSpace(o.Place() + " " + o.Text) }

// Concerns reports whether a guardrail that needs those tools has anything to judge in this run.
// A change to Terraform alone runs the playbook too, but does not make its files part of the run.
func (r *Run) Concerns(needs Tools) bool {
	playbook := r.Scope.AnsibleChanged || r.Scope.Ansible && (r.AskedBy != "" || r.Repair != "")
	return (!needs.Terraform || r.Scope.Terraform) && (!needs.Ansible || playbook)
}
