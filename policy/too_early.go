package policy

import "slices"

// Lack is what a preview could not read of another environment.
type Lack string

// The first is always a reason to wait. The second may as well be a mistake in the code.
const (
	LacksState  Lack = "state"  // it has no outputs at all
	LacksOutput Lack = "output" // an attribute is missing, which may be an output that is yet to be applied
)

// TooEarly reports a run that has no plan because it came before an environment whose outputs it reads.
// Nothing is wrong with it, and another takes its place when that one applies.
func (r *Run) TooEarly() bool {
	return r.State == Failed && r.Result.Failure != nil && r.Result.Failure.Lacks != ""
}

// judgeLack decides whether a run that has just ended is TooEarly.
func (g Gate) judgeLack(r *Run, wasPlanning bool) {
	if !r.TooEarly() {
		return
	}
	f := r.Result.Failure
	reads := len(g.Env.Reads.Units)+len(g.Env.Reads.States) > 0
	expected := f.Lacks == LacksState || reads && len(g.awaitedSources(r)) > 0
	if !wasPlanning || !r.Request.FollowsBranch() || !expected {
		f.Lacks = ""
		return
	}
	f.ByDesign = true
	r.PlannedBeforeUpstream = true
}

// awaitedSources is waits, with the environments whose states the code reads.
func (g Gate) awaitedSources(r *Run) []Finding {
	for _, writer := range g.Writers {
		if !slices.ContainsFunc(g.Upstream, func(up *Environment) bool { return up.Name == writer.Name }) {
			g.Upstream = append(slices.Clip(g.Upstream), writer)
		}
	}
	return g.waits(r)
}
