package policy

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
