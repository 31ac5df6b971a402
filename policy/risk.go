package policy

import (
	"cmp"
	"slices"
)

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

// The kinds of risk.
const (
	RiskExposure    RiskKind = "exposure"    // opened to the world
	RiskPermissions RiskKind = "permissions" // permissions or trust widened
	RiskRetention   RiskKind = "retention"   // data will expire, or is kept less long
	RiskProtection  RiskKind = "protection"  // a protection is turned off
	RiskExclusive   RiskKind = "exclusive"   // it takes sole control of what others manage
	RiskDowntime    RiskKind = "downtime"    // it stops serving for a while, without being replaced
)

// RiskKinds lists them, gravest first.
var RiskKinds = []RiskKind{RiskExposure, RiskPermissions, RiskRetention, RiskProtection, RiskExclusive, RiskDowntime}

// Compare puts the graver risk first, and what is certain before what may be.
func (r Risk) Compare(other Risk) int { return cmp.Compare(r.rank(), other.rank()) }

func (r Risk) rank() int {
	rank := slices.Index(RiskKinds, r.Kind)
	if r.Unknown {
		rank += len(RiskKinds)
	}
	return rank
}

// Risky reports whether a change makes something worse, or may.
func (p *Plan) Risky() bool {
	return p != nil && slices.ContainsFunc(p.Changes, func(c Change) bool { return len(c.Risks) > 0 })
}
