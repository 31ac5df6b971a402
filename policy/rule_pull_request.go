package policy

// notFromPullRequests spares a commit that was there before the environment was first seen.
func (Gate) notFromPullRequests(r *Run) CommitHold {
	return CommitHold{
		Title:   "Not from a merged pull request",
		Fault:   "did not come from a merged pull request",
		Commits: filter(r.Range, func(c Commit) bool { return c.Origin != Merged && !c.Exempt }),
	}
}

// HasAccepted reports whether someone has taken responsibility for the commit's origin.
func (e *Environment) HasAccepted(c Commit) bool { return e.accepted(c.key()) }
