package policy

// Risk is something that a change makes worse.
type Risk struct {
	Rule string   `json:"rule"`
	Kind RiskKind `json:"kind"`
	// Text completes a sentence that starts with the resource: "opens port 5432 to the internet".
	Text string `json:"text"`
	// Unknown: the rule needs a value that is known only after the apply. Text then says "may", and which value.
	Unknown bool `json:"unknown,omitempty"`
}

// RiskKind is the way in which a change makes things worse.
type RiskKind string
