package policy

import "slices"

func (g Gate) judgeSecondPerson(r *Run, v *Verdict) []Finding {
	approvers := g.listed(g.Rules.Approvers)
	approved := g.deciders(r, Approve)
	var lacking []Commit
	var impossible *Commit
	for _, c := range r.commitsToApprove() {
		missing := g.Rules.Approvals - g.covering(approved, c)
		if missing <= 0 {
			continue
		}
		v.Missing = max(v.Missing, missing)
		lacking = append(lacking, c)
		if g.covering(approvers, c) < g.Rules.Approvals {
			impossible = &c
		}
	}
	if g.Rules.Approvals == 0 {
		lacking = r.commitsToApprove() // any hold still needs a second person
	}
	for _, p := range approvers {
		covered := len(g.coveredBy(p, lacking))
		if covered > 0 && !includes(approved, p) && !g.standsAside(r, p) {
			v.NeededFrom = append(v.NeededFrom, p)
			v.AuthorsAmongNeeded = v.AuthorsAmongNeeded || covered < len(lacking)
		}
	}
	if impossible == nil {
		return nil
	}
	return []Finding{Stop.finding(topicApprovers, "%s needs %s, but only %d of the approvers had no hand in it. Add someone to `approvers`.",
		Short(impossible.SHA), count(g.Rules.Approvals, "approval"), g.covering(approvers, *impossible))}
}

// commitsToApprove is what approvers have to cover. With an empty range, a repair or a request, that includes the asking.
func (r *Run) commitsToApprove() []Commit {
	commits := slices.Concat(r.Range, filter(r.Inherited, func(c Commit) bool { return !hasWork(r.Range, c) }))
	unasked := len(r.Range) > 0 || len(commits) > 0 && r.AskedBy == ""
	if unasked && r.Repair == "" && len(r.askers()) == 0 {
		return commits
	}
	return append(commits, r.request())
}

// request stands for the asking, with whoever asked as its author.
func (r *Run) request() Commit {
	asking := Commit{SHA: r.Commit, Origin: Merged, Authors: []Identity{{Login: r.AskedBy}}}
	for _, name := range r.Request.By {
		asking.Authors = append(asking.Authors, Identity{Login: name})
	}
	return asking
}

// covers reports whether p counts as a second person for c.
func (g Gate) covers(p Person, c Commit) bool {
	if g.Rules.SelfApproval || p.Name == g.glassBrokenBy {
		return true
	}
	// Any account that is nobody else's could be the real one of a person whose login is wrong.
	mayBe := g.unpinned(p) && slices.ContainsFunc(g.authors(c), func(who Identity) bool {
		return who.hasAccount() && !g.known(who)
	})
	return !mayBe && !g.wrote(p, c)
}

// unpinned reports a login that GitHub does not know: a typo, or a rename from before we first saw it.
func (g Gate) unpinned(p Person) bool {
	return slices.ContainsFunc(p.Logins, func(login string) bool { return g.Accounts[login] == 0 })
}

func (g Gate) coveredBy(p Person, commits []Commit) []Commit {
	return filter(commits, func(c Commit) bool { return g.covers(p, c) })
}

func (g Gate) coversAny(p Person, commits []Commit) bool { return len(g.coveredBy(p, commits)) > 0 }

func (g Gate) covering(people []Person, c Commit) int {
	return len(filter(people, func(p Person) bool { return g.covers(p, c) }))
}

// canApprove is the right to approve and to lift holds.
func (g Gate) canApprove(r *Run, p Person) error {
	isSecond := func(p Person) bool { return g.coversAny(p, r.commitsToApprove()) && !g.standsAside(r, p) }
	others := whoCan(filter(g.listed(g.Rules.Approvers), isSecond))
	switch {
	case slices.Contains(g.Rules.Approvers, p.Name) && isSecond(p):
		return nil
	case len(r.commitsToApprove()) > len(r.Range) && g.wrote(p, r.request()) && !isSecond(p):
		return refuse("You asked for this run, so it needs a second person. %s", others)
	case g.author(r, p) && !isSecond(p):
		return refuse("You are an author of this change, so it needs a second person. %s%s", others, g.whyAnAuthor(r, p))
	case !slices.Contains(g.Rules.Approvers, p.Name):
		return refuse("You are not an approver for %s. %s", r.Env, others)
	default:
		return refuse("GitHub does not know a login that `people` gives for you (%s), so I cannot tell that you did not write this. %s",
			sentence(p.Logins, "or"), others)
	}
}

// whyAnAuthor is for a reviewer, who may not know of having written anything. It is empty for anyone else.
func (g Gate) whyAnAuthor(r *Run, p Person) string {
	for _, c := range r.commitsToApprove() {
		if slices.ContainsFunc(g.authors(c), func(who Identity) bool { return !who.CoAuthor && g.is(p, who) }) {
			return ""
		}
	}
	return " You count only as a co-author: a commit names you in Co-authored-by, which GitHub adds when your suggestion is accepted."
}

// liftedKeys returns what was lifted with full cover: for each commit, by one person who is not its author.
func (g Gate) liftedKeys(r *Run, action Action) map[string]bool {
	// A decision may lift thousands of keys, so its cover is worked out once: a flag for each commit.
	work := r.commitsToApprove()
	cover := map[string][]bool{}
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
