package policy

// Plan is what the gate keeps of a Terraform plan: addresses, actions and attribute names, never values.
type Plan struct {
	Changes       []Change       `json:"changes,omitempty"` // only those that do something
	Outputs       []OutputChange `json:"outputs,omitempty"` // only those that change
	Invocations   []string       `json:"invocations,omitempty"`
	Incomplete    bool           `json:"incomplete,omitempty"` // `complete: false`, or something was deferred
	UsesProviders bool           `json:"uses_providers,omitempty"`
}

// Change is what a plan does to one object.
type Change struct {
	Address         string   `json:"address"`
	PreviousAddress string   `json:"previous_address,omitempty"`
	Deposed         string   `json:"deposed,omitempty"`
	Actions         []string `json:"actions"`
	Reason          string   `json:"reason,omitempty"`
	Importing       bool     `json:"importing,omitempty"`
	Attributes      []string `json:"attributes,omitempty"` // top-level names that an update or a replacement changes
	ForcedBy        []string `json:"forced_by,omitempty"`  // top-level names that force the replacement
}

// OutputChange is a root output that a plan creates, updates or deletes.
type OutputChange struct {
	Name   string `json:"name"`
	Action string `json:"action"`
}
