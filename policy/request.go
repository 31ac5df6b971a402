package policy

import (
	"cmp"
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

// FollowsBranch reports whether the run brings what was merged. Any other stays at a commit that the environment has had.
func (q Request) FollowsBranch() bool { return q.Kind == "" || q.Kind == AskPlan }

// hasRemainder reports a partial run of the branch. What a catch-up leaves out has been applied already.
func (q Request) hasRemainder() bool { return q.Partial() && q.FollowsBranch() }

// Special reports whether the run is anything but a full preview of what the branch says.
func (q Request) Special() bool {
	return !q.FollowsBranch() || len(q.Replace) > 0 || q.Partial() || q.Remainder != 0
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
