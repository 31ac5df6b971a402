package policy

import "slices"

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
	onlyWithThem := func(c Commit) bool { return g.covers(p, c) && g.covering(others, c) < g.Rules.Approvals }
	return !slices.ContainsFunc(r.commitsToApprove(), onlyWithThem)
}

// needsClick reports a run that does what no pull request showed, so that `approvals: 0` cannot speak for it.
func (r *Run) needsClick() bool {
	return len(r.askers()) > 0 || r.Cause == AfterRequest || r.Comeback.Rollback != 0 || r.Comeback.Destroy != 0
}
