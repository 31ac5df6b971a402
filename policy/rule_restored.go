package policy

// Restore takes note that what is remembered comes from a backup. open, which may be nil, may have been applied or
// discarded after that was made, so it ends. Restore returns the run that takes its place.
func (g Gate) Restore(open *Run) (*Run, error) {
	g.Env.Restored = true
	if open == nil || open.State == Applying { // that one ends as any apply whose end nobody saw
		return nil, nil
	}
	err := g.Supersede(open, "plangate was restored from a backup, and this run may have ended after that was made. It has a new card.")
	return g.replan(open, AfterRestore, open.AskedBy), err
}

// doubtVerification keeps a commit that came after the backup from settling for having nothing left to do.
// It may have been applied, and then have failed its checks.
func (g Gate) doubtVerification(r *Run) {
	env := g.Env
	promotes := g.Rules.Verify || g.Rules.Soak > 0
	if env.Restored && promotes && r.Request.Settles() && r.Commit != env.Settled.Commit && !env.Probation.needsApply() {
		env.Probation = Probation{Stage: Untested}
	}
}

func (PreviewResult) restoredFindings(env *Environment) []Finding {
	if !env.Restored {
		return nil
	}
	return []Finding{Warning.finding(TopicRestored, "plangate was restored from a backup, so history may be missing: "+
		"this may have been applied already, and a freeze may have been forgotten. Look before you approve.")}
}
