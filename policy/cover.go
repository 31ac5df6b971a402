package policy

import "slices"

// ActiveDecisions returns the approvals and lifted holds that still count. A Reopen voids every approval before it,
// and all that was decided by the people whom it names.
func (r *Run) ActiveDecisions() []Decision {
	var standing []Decision
	for _, d := range r.Decisions {
		switch d.Action {
		case Approve, AllowDestroy, Waive, BreakGlass:
			standing = append(standing, d)
		case Reopen:
			standing = filter(standing, func(old Decision) bool {
				return old.Action != Approve && !slices.Contains(d.Covers, old.By)
			})
		default:
		}
	}
	return standing
}

// decider finds who made a decision, provided that they are an approver still, under the same Slack id.
func (g Gate) decider(d Decision) (Person, bool) {
	return g.person(func(p Person) bool {
		return p.Name == d.By && p.Slack == d.Slack && slices.Contains(g.Rules.Approvers, p.Name)
	})
}

// deciders returns the distinct people whose decision of this kind stands.
func (g Gate) deciders(r *Run, action Action) []Person {
	var people []Person
	for _, d := range r.ActiveDecisions() {
		if p, ok := g.decider(d); ok && d.Action == action && !includes(people, p) {
			people = append(people, p)
		}
	}
	return people
}

func (g Gate) covering(people []Person, c Commit) int {
	return len(filter(people, func(p Person) bool { return g.covers(p, c) }))
}

// liftedKeys returns what was lifted with full cover: for each commit, by one person who is not its author.
func (g Gate) liftedKeys(r *Run, action Action) map[string]bool {
	// A decision may lift thousands of keys, so its cover is worked out once: a flag for each commit.
	work, cover := r.commitsToApprove(), map[string][]bool{}
	for _, d := range r.ActiveDecisions() {
		p, ok := g.decider(d)
		if !ok || d.Action != action {
			continue
		}
		own := make([]bool, len(work))
		for i, c := range work {
			own[i] = g.covers(p, c)
		}
		for _, key := range d.Covers {
			cover[key] = either(own, cover[key])
		}
	}
	lifted := make(map[string]bool, len(cover))
	for key, flags := range cover {
		lifted[key] = !slices.Contains(flags, false)
	}
	return lifted
}

// either returns the flags that are set in one or the other. more may be nil, and neither is changed.
func either(flags, more []bool) []bool {
	if more == nil {
		return flags
	}
	set := slices.Clone(flags)
	for i := range set {
		set[i] = set[i] || more[i]
	}
	return set
}

func includes(people []Person, p Person) bool {
	return slices.ContainsFunc(people, func(other Person) bool { return other.Name == p.Name })
}
