package policy

import "slices"

// Prerequisite is the newest commit, up to a run's own, that an environment in `after` had yet to settle
// when the run was traced. It is empty if there was none.
type Prerequisite struct {
	Env    string `json:"env"`
	Commit string `json:"commit,omitempty"`
}

func (g Gate) judgeOrder(r *Run, v *Verdict) []Finding {
	for _, up := range g.Upstream {
		if r.Traced && up.unsettled(r.After) == "" {
			v.UpstreamsSettled = append(v.UpstreamsSettled, up.Name)
		}
	}
	switch {
	case r.State == Held:
		return nil
	case r.TooEarly():
		return g.awaitedSources(r)
	default:
		return g.waits(r)
	}
}

// waits returns a stop for each environment in `after` that has something unsettled.
func (g Gate) waits(r *Run) []Finding {
	if !r.Request.FollowsBranch() {
		return nil
	}
	var findings []Finding
	for _, up := range g.Upstream {
		if why := up.unsettled(r.After); why != "" {
			findings = append(findings, Finding{
				Level: Stop,
				Topic: TopicAfter,
				Run:   up.LastRun,
				Text:  "Waiting for " + up.Name + ", " + why,
			})
		}
	}
	return findings
}

func (e *Environment) unsettled(prerequisites []Prerequisite) string {
	i := slices.IndexFunc(prerequisites, func(p Prerequisite) bool { return p.Env == e.Name })
	// With no prerequisite, `after` was added since the run was traced, and any commit counts.
	pending := filter(e.Unapplied, func(p PendingCommit) bool { return i < 0 || p.SHA == prerequisites[i].Commit })
	switch {
	case e.PartialRun != 0:
		return "which has applied only a part of its commit."
	case e.PartApplied || e.LockedByRun != 0:
		return "whose last apply did not finish."
	case len(pending) > 0:
		return "which has not applied " + Short(pending[0].SHA) + "."
	case e.BranchError != nil:
		return "whose branch cannot be read."
	case e.Settled.Commit == "":
		return "which has never been applied."
	case len(e.Unapplied) == 0 && e.Noticed != e.Settled:
		return "which has a change that is not applied."
	default:
		return ""
	}
}

// OutdatesLater reports an apply that may have changed the inputs of later environments. An unlock or a catch-up
// must not cost them their cards and approvals.
func (r *Run) OutdatesLater() bool {
	return r.State == Applied && r.Request.Kind != AskUnlock && r.Request.Kind != AskCatchUp
}

// UpstreamApplied plans the newest run again if it was previewed before an environment in `after` applied,
// as its inputs may have changed. That includes a run which, for lack of those inputs, failed or needed nothing,
// and one that expired while it waited for them.
func (g Gate) UpstreamApplied(last *Run, upstream string) (*Run, error) {
	var err error
	switch {
	case last.Request.Kind == AskUnlock:
		return nil, nil
	case last.State == Waiting, last.State == Approved, last.State == Planning && last.Traced:
		err = g.Supersede(last, upstream+" has applied, so this is planned again on a new card.")
	case !last.PlannedBeforeUpstream || !slices.Contains([]State{Unneeded, Failed, Expired}, last.State):
		return nil, nil
	}
	return g.replan(last, AfterUpstream, last.AskedBy), err
}
