package policy

import "slices"

// CommitHold is what one rule has against some commits of a run. Nothing is planned until a second person accepts each.
type CommitHold struct {
	Title   string    // heads the list on the card
	Fault   string    // completes "These …" and "2 commits …"
	Commits []Commit  // each is shown with its Why, unless there is Code
	Code    []NewCode // what is held of those commits, if it is not the whole of them

	rule string
}

// keys are what an Accept of the commit remembers, so that it lifts no other hold. Those of pull-request are stored bare.
func (h CommitHold) keys(c Commit) (keys []string) {
	for _, code := range h.Code {
		if slices.Contains(code.Commits, c.key()) {
			keys = append(keys, h.codeKey(code, c.key()))
		}
	}
	switch {
	case len(keys) > 0:
		return keys
	case h.rule == "pull-request":
		return []string{c.key()}
	default:
		return []string{h.rule + " " + c.key()}
	}
}

func (h CommitHold) codeKey(code NewCode, commit string) string {
	return h.rule + " " + commit + " " + code.Digest
}

// commitHolds returns what has yet to be accepted.
func (g Gate) commitHolds(r *Run) []CommitHold {
	g = g.forRun(r)
	var holds []CommitHold
	for _, rule := range allRules {
		if rule.beforePlanning == nil || g.setsAside(rule) {
			continue
		}
		hold := rule.beforePlanning(g, r)
		hold.rule = rule.name
		hold.Commits = filter(hold.Commits, func(c Commit) bool { return !g.Env.acceptedAll(hold.keys(c)) })
		hold.Code = filter(hold.Code, func(code NewCode) bool {
			return slices.ContainsFunc(code.Commits, func(commit string) bool { return !g.Env.accepted(hold.codeKey(code, commit)) })
		})
		if len(hold.Commits) > 0 {
			holds = append(holds, hold)
		}
	}
	return holds
}

func (e *Environment) accepted(key string) bool {
	return slices.ContainsFunc(e.Accepted, func(d Decision) bool { return slices.Contains(d.Covers, key) })
}

func (e *Environment) acceptedAll(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !e.accepted(key) })
}

// judgeHeld makes one finding of all the holds, since one button lifts them.
func (g Gate) judgeHeld(r *Run, v *Verdict) []Finding {
	v.Holds = g.commitHolds(r)
	if len(v.Holds) == 0 {
		return nil
	}
	var faults []string
	for _, hold := range v.Holds {
		v.Held = append(v.Held, hold.Commits...)
		faults = append(faults, count(len(hold.Commits), "commit")+" "+hold.Fault)
	}
	v.NeededFrom = filter(g.listed(g.Rules.Approvers, g.Rules.Admins), func(p Person) bool { return g.coversAny(p, v.Held) })
	return []Finding{Hold.finding(TopicProvenance, "%s. Someone else has to Accept that.", sentence(faults, "and"))}
}

func (g Gate) canAccept(r *Run, p Person) error {
	v := g.Judge(r)
	switch {
	case includes(v.NeededFrom, p):
		return nil
	case slices.ContainsFunc(v.Held, func(c Commit) bool { return g.wrote(p, c) }):
		return refuse("You are an author of what is held, so it needs a second person. %s", whoCan(v.NeededFrom))
	default:
		return refuse("Only an approver or admin who is known not to have written it may accept that. %s", whoCan(v.NeededFrom))
	}
}
