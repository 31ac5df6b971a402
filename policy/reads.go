package policy

// Reads is the states whose outputs an environment's code reads, as of its newest run.
type Reads struct {
	Units  []string `json:"units,omitempty"`  // the environments of its dependency blocks, which order it as `after` does
	States []string `json:"states,omitempty"` // those of terraform_remote_state, each hashed like StateLocation
}

// OutputsChanged is UpstreamApplied for an apply that changed outputs which this environment may read.
// It also plans again what was settled. A run that was discarded stays so.
func (g Gate) OutputsChanged(last *Run, upstream string) (*Run, error) {
	env := g.Env
	q := last.Request
	switch {
	case last.State == Applying && (q.Kind == AskDestroy || q.hasRemainder()): // nothing follows, or its remainder does
		return nil, nil
	case last.State == Applying:
		env.NextRunCause = AfterUpstream
		return nil, nil
	case last.State == Failed && q.Special() && env.PartApplied: // a plain run would undo it, or finish it without its authors
		return g.UpstreamApplied(last, upstream)
	case last.State == Applied, last.State == Unneeded, last.State == Failed:
		if env.LockedByRun != 0 || env.DestroyedBy != 0 {
			return nil, nil
		}
		return g.Start(AfterUpstream, ""), nil
	default:
		return g.UpstreamApplied(last, upstream)
	}
}
