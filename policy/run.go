package policy

import (
	"fmt"
	"strings"
	"time"
)

// Run is one preview of an environment at a commit, and what became of it.
type Run struct {
	ID       int64  `json:"id"`
	Env      string `json:"env"`
	State    State  `json:"state"`
	Repo     string `json:"repo"`
	Branch   string `json:"branch"`
	Commit   string `json:"commit"`
	Base     string `json:"base,omitempty"`  // the applied commit when the run was made
	First    string `json:"first,omitempty"` // the environment's, which a branch keeps if it is renamed
	Settings string `json:"settings"`        // a keyed hash of the settings that decide what it executes
	Channel  string `json:"channel"`
	Cause    Cause  `json:"cause"`
	AskedBy  string `json:"asked_by,omitempty"`
	Repair   Repair `json:"repair,omitempty"`
	Format   int    `json:"format,omitempty"` // says what its digest covers

	// Merge is the one whose card it shares, if any.
	Merge int64 `json:"merge,omitempty"`
	// PlanAfterApply: Approve all kept its plan past an earlier environment's apply, so a new plan follows its own.
	PlanAfterApply bool `json:"plan_after_apply,omitempty"`

	Request  Request  `json:"request,omitzero"`
	Comeback Comeback `json:"comeback,omitzero"`

	// Known before any of the repository's code runs.
	Traced      bool           `json:"traced,omitempty"`
	Range       []Commit       `json:"range,omitempty"`
	Inherited   []Commit       `json:"inherited,omitempty"` // the environment's, when the run was traced
	Scope       Scope          `json:"scope"`
	After       []Prerequisite `json:"after,omitempty"`
	Watched     *WatchRecord   `json:"watched,omitempty"`
	ServerFiles []ServerFile   `json:"server_files,omitempty"`
	Screening   Screening      `json:"screening,omitzero"`

	// Fixed once the run waits for approval.
	Plan                  *Plan       `json:"plan,omitempty"`
	Preview               *Preview    `json:"preview,omitempty"`
	Lineage               string      `json:"lineage,omitempty"`
	Engine                string      `json:"engine,omitempty"` // its name and version
	Findings              []Finding   `json:"findings,omitempty"`
	Guardrails            []Guardrail `json:"guardrails,omitempty"`
	Review                *Review     `json:"review,omitempty"`
	Digest                string      `json:"digest,omitempty"`
	NodeFingerprint       string      `json:"site,omitempty"`        // a keyed hash of the path and secrets of the node that previewed it
	Unsandboxed           bool        `json:"unsandboxed,omitempty"` // its tools ran with `sandbox: off`
	PlannedBeforeUpstream bool        `json:"early,omitempty"`       // previewed while an environment in `after` had something unsettled

	// Acted can grow after the digest is fixed, and after the run has ended, so it is no part of what Shown hashes.
	Acted Acts `json:"acted,omitzero"`

	// DriftReport is the report that stood when the run was previewed, if some of its changes undo drift.
	DriftReport int64 `json:"drift_report,omitempty"`
	// Arguments is kept for the environment, which takes it over if the run settles.
	Arguments Arguments `json:"arguments,omitempty"`

	Verification Verification `json:"verification,omitzero"`
	Reminders    []Reminder   `json:"reminders,omitempty"`
	CalledAt     time.Time    `json:"called_at,omitzero"` // since when someone has been able to move it on

	Checks    []Check    `json:"checks,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	Delay     string     `json:"delay,omitempty"` // what keeps a planning or approved run from going on
	Progress  string     `json:"progress,omitempty"`
	Result    Result     `json:"result"`

	CreatedAt         time.Time `json:"created_at"`
	PreviewedAt       time.Time `json:"previewed_at,omitzero"`
	ExpiresAt         time.Time `json:"expires_at"`
	MembersVerifiedAt time.Time `json:"vouched_at,omitzero"` // when Slack last confirmed everyone whose decision counts
	StartedAt         time.Time `json:"started_at,omitzero"` // of the apply
	EndedAt           time.Time `json:"ended_at,omitzero"`
}

// Cause is why a run was made.
type Cause string

// Time passing is never a cause.
const (
	FirstSight      Cause = "first_sight"
	CodeChanged     Cause = "change"
	SettingsChanged Cause = "settings"
	Asked           Cause = "asked"
	AfterStale      Cause = "stale"
	AfterUpstream   Cause = "upstream"
	AfterFreeze     Cause = "freeze"
	DriftFound      Cause = "drift"
	AfterRestore    Cause = "restore"
	AfterPartial    Cause = "partial"
	AfterRequest    Cause = "request" // one that took its place has applied nothing, or was an unlock
)

// Repair marks a run that puts reality back to the settled commit. The empty Repair is any other run.
type Repair string

// A ReferredRepair began as an AutoRepair, and turned out to need people.
const (
	AskedRepair    Repair = "asked"
	AutoRepair     Repair = "auto"
	ReferredRepair Repair = "referred"
)

// Result is how a run ended.
type Result struct {
	Note          string         `json:"note,omitempty"`
	Terraform     Extent         `json:"terraform,omitempty"`
	Ansible       Extent         `json:"ansible,omitempty"`
	ActualChanges *ActualChanges `json:"account,omitempty"`
	Behind        []string       `json:"behind,omitempty"` // the hosts that were left out, or dropped out
	Ran           []Task         `json:"-"`                // the tasks that really ran, on their way to the environment's record
	Failure       *Failure       `json:"failure,omitempty"`
	Lineage       string         `json:"lineage,omitempty"` // of the state after the apply
	StateLocation string         `json:"state_location,omitempty"`
	Completion
	// Unknown: nobody saw the tools stop and save their state, so a person has to look before anything else runs.
	Unknown    bool        `json:"unknown,omitempty"`
	Inspection *Inspection `json:"aftermath,omitempty"`
}

// Completion sorts a plan's changes, by their keys, after Terraform stopped part of the way. Moves and forgets are in
// no list, since Terraform does not report them.
type Completion struct {
	Finished   []string `json:"finished,omitempty"`
	Unfinished []string `json:"unfinished,omitempty"`
	Destroyed  []string `json:"destroyed,omitempty"` // the unfinished replacements whose old object is gone
}

// Inspection is what was found afterwards of an apply whose end nobody saw.
type Inspection struct {
	Complete     bool     `json:"complete,omitempty"`
	Running      bool     `json:"running,omitempty"`   // some process of the apply's
	Elsewhere    string   `json:"elsewhere,omitempty"` // its folder, which the node that looked does not have
	Finished     []string `json:"finished,omitempty"`  // the steps that Terraform reported as complete
	ErroredState bool     `json:"errored_state,omitempty"`
	Advice       string   `json:"advice,omitempty"`
	Lock         Lock     `json:"lock,omitempty"`
	LockDetail   string   `json:"lock_detail,omitempty"`
}

// Lock is how the state's lock was found. It is empty if it was not looked at.
type Lock string

// The ways in which a lock is found.
const (
	LockFree    Lock = "free"
	LockHeld    Lock = "held"
	LockUnknown Lock = "unknown"
)

// Extent is how much of one tool's work was applied. The empty Extent is none of it.
type Extent string

// A tool that was started and not seen to succeed counts as Partly.
const (
	Partly Extent = "partly"
	Fully  Extent = "fully"
)

// Failure explains to people why a run went no further.
type Failure struct {
	Layer    Layer  `json:"layer"`
	ByDesign bool   `json:"by_design,omitempty"` // the gate stopped it; nothing broke
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"` // the real error, masked
	Next     string `json:"next"`
	Lacks    Lack   `json:"lacks,omitempty"`
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %s %s", f.Layer, f.Summary, f.Detail) }

// Layer is the part of the chain in which something failed.
type Layer string

// The layers, as people read them.
const (
	LayerGitHub    Layer = "GitHub"
	LayerGate      Layer = "gate"
	LayerGuardrail Layer = "guardrail"
	LayerTerraform Layer = "Terraform"
	LayerAnsible   Layer = "Ansible"
)

// NeedsWork reports whether the run is waiting for the tools.
func (r *Run) NeedsWork() bool { return r.State == Planning || r.State == Approved }

// Summary is the preview in one line, for the audit record.
func (r *Run) Summary() string {
	var parts []string
	if r.Request.Special() {
		parts = append(parts, r.Request.String()+", asked for by "+sentence(r.askers(), "and"))
	}
	if lock := r.Request.Recovery.Lock; lock.ID != "" {
		parts = append(parts, "lock "+lock.ID)
	}
	if recovery := r.Request.Recovery; recovery.State.Hash != "" {
		parts = append(parts, fmt.Sprintf("errored.tfstate of run %d", recovery.From))
	}
	if r.Plan != nil {
		parts = append(parts, "Terraform "+r.Plan.Totals())
	}
	if p := r.Preview; p != nil && p.Absent {
		parts = append(parts, "Ansible not previewed")
	} else if p != nil {
		parts = append(parts, fmt.Sprintf("Ansible %s to change, %d blind", count(len(p.Changed), "task"), len(p.Blind)))
	}
	if without := r.Without(); len(without) > 0 {
		parts = append(parts, "without "+strings.Join(without, ", "))
	}
	if acted := r.Acted.String(); acted != "" {
		parts = append(parts, acted)
	}
	return strings.Join(parts, "; ")
}
