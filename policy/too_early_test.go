package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestWhichFailuresOnlyCameTooEarly(t *testing.T) {
	busy := &policy.Environment{Name: "network", LastRun: 7, Unapplied: []policy.PendingCommit{{SHA: "new"}}}
	settled := &policy.Environment{Name: "network", Noticed: policy.Version{Commit: "old"}, Settled: policy.Version{Commit: "old"}}
	for name, c := range map[string]struct {
		lack          policy.Lack
		writer, after *policy.Environment
		request       policy.Request
		early         bool
		awaits        int
	}{
		"no state, of a known writer":      {lack: policy.LacksState, writer: busy, after: busy, early: true, awaits: 1},
		"no state, of nobody known":        {lack: policy.LacksState, early: true},
		"an output that is on its way":     {lack: policy.LacksOutput, writer: busy, early: true, awaits: 1},
		"an output that nothing will give": {lack: policy.LacksOutput, writer: settled},
		"a mistake in a later stage":       {lack: policy.LacksOutput, after: busy, awaits: 1},
		"any other failure":                {writer: busy},
		"a destroy":                        {lack: policy.LacksState, writer: busy, request: policy.Request{Kind: policy.AskDestroy}},
	} {
		g := newGate()
		if c.writer != nil {
			g.Env.Reads.States = []string{"network's"}
			g.Writers = []*policy.Environment{c.writer}
		}
		if c.after != nil {
			g.Upstream = []*policy.Environment{c.after}
		}
		r := g.Start(policy.CodeChanged, "")
		r.Request = c.request
		_, err := g.End(r, policy.Failed, policy.Result{Failure: &policy.Failure{Lacks: c.lack}})
		must(t, err)
		standing := policy.Member{Run: r, Gate: g}.Standing()
		if awaits := len(g.Judge(r).Awaited()); r.TooEarly() != c.early || (standing == policy.StandsTooEarly) != (c.early && c.awaits > 0) || awaits != c.awaits {
			t.Errorf("%s: too early is %v, it stands at %v, and awaits %d", name, r.TooEarly(), standing, awaits)
		}
	}
}
