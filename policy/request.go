package policy

import (
	"cmp"
	"slices"
	"strings"
)

// Request is what someone asked a run to do. The zero Request is a run that came by itself, or a repair.
type Request struct {
	Kind Action `json:"kind,omitempty"` // AskPlan, AskRollback, AskDestroy, AskUnlock or AskCatchUp; RunCommand takes it from the command

	// For a plan. Each entry is one address, host pattern or tag, and is never a free argument.
	Replace  []string `json:"replace,omitempty"`
	Target   []string `json:"target,omitempty"`
	Limit    []string `json:"limit,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	SkipTags []string `json:"skip_tags,omitempty"`

	// For a rollback.
	To   int64 `json:"to,omitempty"`   // the run whose commit comes back; if none is named, the one applied before
	Undo int64 `json:"undo,omitempty"` // the applied run that a button stands under; it is dead once another is applied

	// The rest is the gate's to fill in.
	By        []string `json:"by,omitempty"`        // all who asked for it, or for it to be planned again
	Displaced bool     `json:"displaced,omitempty"` // it took the place of an open run, which comes back if it applies nothing
	Remainder int64    `json:"remainder,omitempty"` // the partial run of which this is the remainder
	Reversal  Reversal `json:"reversal,omitzero"`
	Recovery  Recovery `json:"recovery,omitzero"`
}

// Partial reports whether the run leaves out some of the resources, hosts or tasks.
func (q Request) Partial() bool { return len(q.Target) > 0 || q.NarrowsPlaybook() }

// NarrowsPlaybook reports whether the playbook runs on only some hosts, or with only some tasks.
func (q Request) NarrowsPlaybook() bool { return len(q.Limit)+len(q.Tags)+len(q.SkipTags) > 0 }

// Special reports whether the run is anything but a full preview of what the branch says.
func (q Request) Special() bool {
	return q.Kind != "" && q.Kind != AskPlan || len(q.Replace) > 0 || q.Partial() || q.Remainder != 0
}

// Settles reports whether the run's commit counts as applied once the run is.
func (q Request) Settles() bool { return !q.Partial() && q.Kind != AskDestroy && q.Kind != AskUnlock }

// String is the request as one would type it, less the environment. It is empty for one that is not Special.
func (q Request) String() string {
	switch {
	case !q.Special():
		return ""
	case q.Remainder != 0:
		return "remainder"
	}
	words := []string{string(cmp.Or(q.Kind, AskPlan))}
	for _, option := range q.Options() {
		for _, value := range *option.Values {
			words = append(words, "--"+option.Name+"="+value)
		}
	}
	return strings.Join(words, " ")
}

// Past is what a command may look back at. Any of it may be empty.
type Past struct {
	Runs    []*Run  // the environment's newest under any of its names, newest first; a plan needs only the first
	Unsaved []int64 // the runs that have an errored.tfstate
	Named   *Run    // the one that a rollback names
	Report  *Report // the one whose Reconcile was pressed
}

func (p Past) last() *Run {
	if len(p.Runs) == 0 {
		return nil
	}
	return p.Runs[0]
}

// ask starts the run that someone asked for, in the place of any that is open.
func (g Gate) ask(q Request, p Person, past Past) (*Run, error) {
	last := past.last()
	open := last != nil && last.State.Open()
	switch {
	case g.Env.Noticed.Commit == "":
		return nil, refuse("I have not yet been able to read the branch of %s. /plangate status says why.", g.Env.Name)
	case g.Env.LockedByRun != 0 && q.Kind != AskUnlock:
		return nil, Refusal(g.Env.LockReason())
	case open && (last.State == Approved || last.State == Applying):
		return nil, refuse("Run %d is %s. Ask again when it has ended.", last.ID, last.State)
	}
	commit, err := g.prepare(&q, past)
	if err != nil {
		return nil, err
	}
	if open {
		q.Displaced = q.Special() && (!last.Request.Special() || last.Request.Displaced || last.Request.Remainder != 0)
		err = g.Supersede(last, p.Name+" asked for "+q.noun()+".")
	}
	return g.startRequest(q, commit, Asked, p.Name), err
}

// prepare refuses a request that cannot be met, or completes it and returns the commit to run at.
func (g Gate) prepare(q *Request, past Past) (commit string, err error) {
	if err := q.Check(); err != nil {
		return "", err
	}
	switch q.Kind {
	case AskRollback:
		return g.prepareRollback(q, past)
	case AskDestroy:
		return g.prepareDestroy(past)
	case AskUnlock:
		return g.prepareUnlock(q, past)
	case AskCatchUp:
		return g.prepareCatchUp(q, past.last())
	default:
		return g.Env.Noticed.Commit, nil
	}
}

func (q Request) noun() string {
	switch {
	case q.Kind == AskRollback:
		return "a rollback"
	case q.Kind == AskDestroy:
		return "a destroy"
	case q.Kind == AskUnlock:
		return "an unlock"
	case q.Partial():
		return "a partial run"
	default:
		return "a new plan"
	}
}

func (g Gate) startRequest(q Request, commit string, cause Cause, askedBy string) *Run {
	r := g.Start(cause, askedBy)
	r.Commit = commit
	if !q.Special() {
		q.By = nil
		q.Displaced = false
	} else if !slices.Contains(q.By, askedBy) {
		q.By = append(slices.Clip(q.By), askedBy)
	}
	r.Request = q
	return r
}

// repeat makes a fresh run of what r asked for. A plan moves on with the branch, and the others keep their commit.
func (g Gate) repeat(r *Run, cause Cause, askedBy string) *Run {
	q := r.Request
	q.Recovery = Recovery{From: q.Recovery.From} // the new run looks for itself
	if q.Kind != AskPlan {
		return g.startRequest(q, r.Commit, cause, askedBy)
	}
	if r.Commit != g.Env.Noticed.Commit { // the partial run was approved for another commit
		q.Remainder = 0
	}
	q.Replace = filter(q.Replace, r.Result.spared)
	return g.startRequest(q, g.Env.Noticed.Commit, cause, askedBy)
}

// spared reports whether the apply left the object that it was to replace as it was.
func (result Result) spared(address string) bool {
	return result.Terraform != Fully && !slices.Contains(result.Finished, address) && !slices.Contains(result.Destroyed, address)
}

// StartInPlaceOf is Start for a run that takes the place of a superseded one. A request that nobody has seen yet is
// kept, since the merge that overtook it is usually the one that it was meant for. A catch-up is not, as any
// full run does its work.
func (g Gate) StartInPlaceOf(superseded *Run, cause Cause) *Run {
	q := superseded.Request
	covered := !q.Special() || q.Remainder != 0 || q.Kind == AskCatchUp
	if covered || superseded.Traced || superseded.Repo != g.Env.Repo || superseded.Branch != g.Env.Branch {
		return g.Start(cause, "")
	}
	r := g.repeat(superseded, superseded.Cause, superseded.AskedBy)
	r.Request.Displaced = true
	return r
}

// scope leaves out the tool that a request has no use for. Whatever a partial run does not name is left to its remainder.
func (q Request) scope(full Scope) Scope {
	switch {
	case q.Kind == AskUnlock:
		return Scope{}
	case q.Kind == AskDestroy, len(q.Target) > 0 && !q.NarrowsPlaybook():
		return Scope{Terraform: full.Terraform}
	case q.NarrowsPlaybook() && len(q.Target)+len(q.Replace) == 0:
		full.Terraform = false
	}
	return full
}

// askers returns those who are authors of the run for having asked, whoever wrote its commits.
func (r *Run) askers() []string {
	if len(r.Request.By) == 0 && r.Request.Special() {
		return []string{r.AskedBy}
	}
	return r.Request.By
}

// standsAside reports whether p may not approve a request, having asked for it or written all of its commits.
// Only in a team too small to do without them does each of those count, and then for the other's part alone.
func (g Gate) standsAside(r *Run, p Person) bool {
	involved := func(p Person) bool {
		return !g.covers(p, r.request()) || len(r.Range) > 0 && !g.coversAny(p, r.Range)
	}
	if len(r.askers()) == 0 || !involved(p) {
		return false
	}
	others := slices.DeleteFunc(g.listed(g.Rules.Approvers), involved)
	return !slices.ContainsFunc(r.commitsToApprove(), func(c Commit) bool { return g.covers(p, c) && g.covering(others, c) < g.Rules.Approvals })
}

// needsClick reports a run that does what no pull request showed, so that `approvals: 0` cannot speak for it.
func (r *Run) needsClick() bool {
	return len(r.askers()) > 0 || r.Cause == AfterRequest || r.Comeback.Rollback != 0 || r.Comeback.Destroy != 0
}

// recordRequest notes what a run that settles nothing has left. It has ended, and its apply had begun.
func (g Gate) recordRequest(r *Run) {
	switch env := g.Env; {
	case r.Request.Kind == AskUnlock:
	case r.Request.Kind == AskCatchUp: // if it failed, its hosts are still behind, and the others are as they were
	case r.State != Applied:
		env.markUnfinished(r)
	case r.Request.Kind == AskDestroy:
		env.markDestroyed(r)
	default:
		env.markPartial(r)
	}
}

// Successor returns the run that follows a request which has just ended, or nil.
func (g Gate) Successor(r *Run) *Run {
	q := r.Request
	env := g.Env
	applied := r.State == Applied
	displacedInVain := q.Displaced && !r.State.Open() && !r.acted()
	// A rollback holds back only the commits that had been noticed when it was asked for.
	clearedTheWay := applied && (q.Kind == AskUnlock && env.DestroyedBy == 0 || q.Kind == AskRollback)
	unsettled := env.PartApplied || env.Settled != Version{Commit: env.wanted(), Settings: env.Noticed.Settings}
	switch {
	case applied && q.Partial() && q.Kind != AskCatchUp:
		return g.startRequest(Request{Kind: AskPlan, By: q.By, Remainder: r.ID}, env.Noticed.Commit, AfterPartial, r.AskedBy)
	case displacedInVain, clearedTheWay && unsettled:
		return g.Start(AfterRequest, r.AskedBy) // with no commits, it would otherwise have no author
	default:
		return nil
	}
}

// requestNotes says what requests have left unusual about the environment.
func (e *Environment) requestNotes() []string {
	var notes []string
	if e.RolledBack != nil {
		notes = append(notes, e.RolledBack.String())
	}
	if e.DestroyedBy != 0 {
		notes = append(notes, e.destroyedNote())
	}
	return notes
}
