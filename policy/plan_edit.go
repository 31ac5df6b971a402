package policy

// Masked stands for a value that must not be shown.
const Masked = "***"

// Edit is how an update or a replacement changes one attribute. Its values are masked, and fit a line.
type Edit struct {
	Path     string `json:"path"`             // such as tags.Team
	Before   string `json:"before,omitempty"` // empty if it was not set
	After    string `json:"after,omitempty"`
	Unknown  bool   `json:"unknown,omitempty"`   // the new value is known only after the apply
	WasUnset bool   `json:"was_unset,omitempty"` // with Unknown, mostly a sign of an attribute that only the provider sets

	// A set of rules, a policy document or a text of several lines has these in place of Before and After.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
}
