package policy

import "slices"

// InheritCommits notes that the effect of an applied run is still to come here, through outputs or data that it changed.
// Until a run settles that, its authors cannot approve it alone, though none of this environment's commits is theirs.
func (e *Environment) InheritCommits(applied *Run) {
	for _, c := range applied.commitsToApprove() {
		c = Commit{SHA: c.SHA, Origin: Merged, Authors: c.Authors, Mergers: c.Mergers}
		someone := slices.ContainsFunc(c.Authors, func(who Identity) bool { return who != Identity{} })
		if someone && !hasWork(e.Inherited, c) {
			e.Inherited = append(e.Inherited, c)
		}
	}
}

// MayHaveChangedOutputs reports a run that has ended, in whatever way, after starting to apply a plan that changes outputs.
func (r *Run) MayHaveChangedOutputs() bool {
	return !r.State.Open() && r.Result.Terraform != "" && r.Plan != nil && len(r.Plan.Outputs) > 0
}

// dropInherited forgets what a run has settled. More may have come since it was planned.
func (e *Environment) dropInherited(r *Run) {
	e.Inherited = filter(e.Inherited, func(c Commit) bool { return !hasWork(r.Inherited, c) })
}

func hasWork(commits []Commit, c Commit) bool {
	return slices.ContainsFunc(commits, func(other Commit) bool { return other.SHA == c.SHA && slices.Equal(other.Authors, c.Authors) })
}
