package policy

import "slices"

// Loss is what is gone for good once an object is deleted or replaced.
type Loss struct {
	Data     string   `json:"data,omitempty"` // what kind of store it is, such as "database" or "bucket"
	Snapshot Snapshot `json:"snapshot,omitempty"`
	Hosts    []string `json:"hosts,omitempty"` // the playbook's hosts that go with it
}

// Snapshot says whether a copy of the data is made first. It is empty for a store that has no such setting.
type Snapshot string

// The answers.
const (
	SnapshotTaken   Snapshot = "taken"
	SnapshotSkipped Snapshot = "skipped"
)

// Provisioner is a command that the apply will run, and of whose effect the plan says nothing.
type Provisioner struct {
	Address   string `json:"address"`
	Type      string `json:"type"` // local-exec, remote-exec or file
	AtDestroy bool   `json:"at_destroy,omitempty"`
	Command   string `json:"command,omitempty"` // as written, and masked
}

// FailedCheck is a check block whose condition does not hold. Terraform only warns of it.
type FailedCheck struct {
	Address string `json:"address"`
	Message string `json:"message,omitempty"`
}

// KeptValue is an optional attribute that the code no longer sets, and that the provider leaves as it is.
type KeptValue struct {
	Address   string `json:"address"`
	Attribute string `json:"attribute"`
	Value     string `json:"value,omitempty"` // masked
}

// Arguments are the names that the code sets, by resource without instance keys. The next plan finds its Kept from them.
type Arguments map[string][]string

// noteBackground keeps what goes with a run's plan, and is no part of what is approved.
func (r *Run) noteBackground(env *Environment) {
	if r.Plan == nil {
		return
	}
	r.Arguments = r.Plan.Arguments
	if env.Drift.Condition == Drifted && slices.ContainsFunc(r.Plan.Changes, func(c Change) bool { return c.UndoesDrift }) {
		r.DriftReport = env.Drift.Report
	}
}

// takeArguments moves the arguments of a run that settles. A run of the playbook alone leaves the old ones standing.
func (e *Environment) takeArguments(r *Run) {
	if r.Plan == nil {
		return
	}
	e.SettledArguments = r.Arguments
	if r.State != Planning || !r.offeredAnyway() { // that one settles again if it is applied
		r.Arguments = nil
	}
}
