package policy

// PreviewResult is what the tools reported during a preview, already masked.
type PreviewResult struct {
	Plan       *Plan
	Preview    *Preview
	Guardrails []Guardrail
	Review     *Review
	State      *StateIdentity // nil without Terraform
	Engine     string         // its name and version; empty without Terraform
	Narrow     bool           // the run's request leaves something out
	Recovery   Recovery       // for an unlock
	Unlocked   bool           // no dependency lock file is committed
}

// Preview is what Ansible's check mode told us. It is a prediction, and never complete.
type Preview struct {
	Changed    []Task   `json:"changed,omitempty"`
	Blind      []Task   `json:"blind,omitempty"`
	RanForReal []Task   `json:"ran_for_real,omitempty"`
	Tasks      []Task   `json:"tasks,omitempty"`   // all that can act on a host, whatever their outcome, once each and without hosts
	Dropped    []Task   `json:"dropped,omitempty"` // in the applied commit, and no longer
	Hosts      []string `json:"hosts,omitempty"`   // those that were really reached
	Warnings   []string `json:"warnings,omitempty"`
	Problem    Problem  `json:"problem,omitempty"`
	Error      string   `json:"error,omitempty"`     // Ansible's own words for the Problem
	Failed     []Task   `json:"failed,omitempty"`    // where it stopped, if a task was the Problem
	Unreached  []Task   `json:"unreached,omitempty"` // what it therefore never came to, and the real run may
	Narrowed   bool     `json:"narrowed,omitempty"`  // the run's own arguments leave out some hosts or tasks

	// LeftOut are the hosts that were down, or behind. The lists say nothing of them, so the apply leaves them out too.
	LeftOut    []string `json:"left_out,omitempty"`
	WhyLeftOut string   `json:"why_left_out,omitempty"` // Ansible's own words
	// Absent: the hosts or outputs do not exist until the plan is applied, so the whole playbook is a blind spot.
	Absent bool `json:"absent,omitempty"`
}

// Problem is why a run of Ansible cannot be trusted. The empty Problem is none.
type Problem string

// The ways in which a run of Ansible fails.
const (
	PlaybookUnloadable Problem = "unloadable"
	InventoryFailed    Problem = "inventory" // a source could not be read, or a script failed
	NoHostReached      Problem = "no_hosts"  // none matched, or every one was unreachable
	PlaybookFailed     Problem = "failed"    // anything else
)

// Task is one Ansible task, over all the hosts on which it had the same outcome.
type Task struct {
	Name   string   `json:"task"` // as written, never rendered
	Hosts  []string `json:"hosts"`
	Module string   `json:"module,omitempty"`
	File   string   `json:"file,omitempty"`
	Line   int      `json:"line,omitempty"`
	Why    string   `json:"why,omitempty"`  // why check mode could not predict it
	Diff   string   `json:"diff,omitempty"` // only when asked for

	Items []Item   `json:"loop,omitempty"` // none for a host whose items cannot be known
	For   []string `json:"for,omitempty"`  // if it is delegated: the hosts on whose behalf it changes Hosts
	Risk  TaskRisk `json:"risk,omitempty"`
	// ID is the same for this task from commit to commit, until it is renamed or moves to another file.
	ID string `json:"id,omitempty"`
	// Key is the same for this task in the preview and in the real run of one commit.
	Key string `json:"key,omitempty"`
	// Fingerprint changes when the task is edited, but not when it merely moves within its file.
	Fingerprint string `json:"fingerprint,omitempty"`
	New         bool   `json:"new,omitempty"` // a blind spot that is new or edited since the applied commit
	// Inputs are keyed digests of the variables and files that a blind spot uses, one for each way in which its hosts differ.
	Inputs    []string `json:"inputs,omitempty"`
	NewInputs bool     `json:"new_inputs,omitempty"` // it is New only because of those
	// Concealed is set on a change that the module predicts and the task's changed_when denies.
	Concealed Concealment `json:"concealed,omitempty"`

	// The rest is for a task that ran for real in a check. An earlier release set none of it.
	Changed      bool     `json:"changed,omitempty"` // it reported a change, or its module did
	ChangedHosts []string `json:"changed_hosts,omitempty"`
	Unfinished   []string `json:"unfinished,omitempty"`   // the hosts on which it broke off, and may have changed something
	DelegatedTo  []string `json:"delegated_to,omitempty"` // where it acted in its hosts' place
	OnlyRead     bool     `json:"only_read,omitempty"`
}

// Concealment is the kind of change that a changed_when hides. The empty Concealment is a change in the open.
type Concealment string

// The kinds of hidden change.
const (
	ConcealedChange  Concealment = "change"
	ConcealedRoutine Concealment = "routine" // made by every run, as a restart is, so it says nothing of the task's inputs
)

// ActualChanges sorts the changes that Ansible really made by what the approver had been told about them.
type ActualChanges struct {
	Predicted []Task `json:"predicted,omitempty"`
	Announced []Task `json:"announced,omitempty"` // as blind spots
	NotShown  []Task `json:"not_shown,omitempty"`
}
