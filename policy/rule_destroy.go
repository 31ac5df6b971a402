package policy

import (
	"slices"
)

// DestroyRules are an environment's standing answers to destructive changes, as patterns for [Match].
type DestroyRules struct {
	Never []string `json:"never,omitempty"`
	Allow []string `json:"allow,omitempty"`
}

// DestroyVerdict is what the rules make of one change.
type DestroyVerdict string

// The verdicts, from the mildest.
const (
	Harmless   DestroyVerdict = "harmless"   // it destroys nothing
	Preallowed DestroyVerdict = "preallowed" // Allow covers it
	Blocked    DestroyVerdict = "blocked"    // held until someone allows it
	Forbidden  DestroyVerdict = "forbidden"  // Never covers it, and nobody can allow it
)

func (g Gate) judgeDestroy(r *Run, v *Verdict) (findings []Finding) {
	if r.Plan == nil {
		return nil
	}
	allowed := g.liftedKeys(r, AllowDestroy)
	for _, change := range r.Plan.Changes {
		verdict := g.Rules.Destroy.Judge(change)
		switch {
		case verdict == Harmless:
		case verdict == Preallowed:
			v.Preallowed = append(v.Preallowed, change)
		case verdict == Forbidden:
			v.Forbidden = append(v.Forbidden, change)
		case allowed[change.Key()]:
			v.Allowed = append(v.Allowed, change)
		default:
			v.Blocked = append(v.Blocked, change)
		}
	}
	if len(v.Forbidden) > 0 {
		findings = append(findings, Stop.finding(TopicNever,
			"destroy.never protects %s that this plan would destroy. %s", count(len(v.Forbidden), "resource"), r.Request.WayPastNever()))
	}
	if len(v.Blocked) > 0 {
		from := ", from someone other than each commit's author"
		if g.glassBrokenBy != "" || g.Rules.SelfApproval {
			from = ""
		}
		findings = append(findings, Hold.finding(TopicDestroy,
			"%s would be destroyed. That takes Allow destroy first%s.", count(len(v.Blocked), "resource"), from))
	}
	return findings
}

// Judge reads Never widely and Allow narrowly, so that neither a move nor a new count strips an object of its protection.
func (r DestroyRules) Judge(c Change) DestroyVerdict {
	switch {
	case !c.Destructive():
		return Harmless
	case r.forbids(c.Address), c.moved() && r.forbids(c.PreviousAddress):
		return Forbidden
	case c.understood() && r.allows(c.Address) && (!c.moved() || r.allows(c.PreviousAddress)):
		return Preallowed
	default:
		return Blocked
	}
}

func (r DestroyRules) allows(address string) bool { return matchesAnyPattern(r.Allow, address) }

// forbids tries the address from each of its modules inwards. A pattern that is a module's address covers all that is in it.
func (r DestroyRules) forbids(address string) bool {
	if len(r.Never) == 0 {
		return false
	}
	steps := splitAddress(address)
	resource := 0 // where the module prefix ends
	for len(steps)-resource > 2 && steps[resource] == (addressStep{name: "module"}) {
		resource += 2
	}
	for from := 0; from <= resource; from += 2 {
		for _, spelling := range addressSpellings(steps[from:]) {
			if matchesAnyPattern(r.Never, spelling) {
				return true
			}
		}
		for to := from + 2; to <= resource; to += 2 {
			for _, module := range addressSpellings(steps[from:to]) {
				if slices.Contains(r.Never, module) {
					return true
				}
			}
		}
	}
	return false
}

// WayPastNever is the next step for a run that destroy.never stops. No merge helps a request that is itself the cause.
func (q Request) WayPastNever() string {
	if q.FollowsBranch() && len(q.Replace) == 0 {
		return "Merge a change that keeps what is protected."
	}
	return "Discard this, or have what is protected taken out of destroy.never."
}
