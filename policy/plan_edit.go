package policy

// Edit is how an update or a replacement changes one attribute. Its values are masked, and fit a line.
type Edit struct {
	Path   string `json:"path"` // such as tags.Team
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// A set of rules, or a policy document, has these in place of Before and After.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
}
