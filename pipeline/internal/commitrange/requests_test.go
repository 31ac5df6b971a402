package commitrange

import (
	"slices"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/policy"
)

func (g *quickGate) Ask(who string, c histories.Command) bool {
	command := policy.Command{Action: policy.Action(c.Verb)}
	for _, option := range command.Request.Options() {
		if option.Name == c.Option {
			*option.Values = []string{c.Value}
		}
	}
	var past policy.Past
	for _, run := range slices.Backward(g.Runs) {
		if g.Env.Owns(run) {
			past.Runs = append(past.Runs, run)
		}
	}
	_, next, err := g.gate().RunCommand(command, policy.Requester{Slack: who}, past)
	if next != nil && g.flaw == forgetsAskers {
		next.AskedBy = "lee"
		next.Request.By = nil
	}
	g.start(next)
	g.advance()
	return err == nil
}

// end also starts the run that follows.
func (g *quickGate) end(run *policy.Run, state policy.State, result policy.Result) {
	before := g.Env.Applied
	next := must(g.gate().End(run, state, result))
	switch {
	case g.flaw == settlesPartials && run.Request.Partial() && next != nil:
		next.Base = run.Commit
	case g.flaw == keepsApplied && run.Request.Kind == policy.AskRollback:
		g.Env.Applied = before
	case g.flaw == rollsForward:
		g.Env.RolledBack = nil
	}
	g.follow(next)
}

func (g *quickGate) follow(next *policy.Run) {
	if next != nil {
		g.start(next)
		g.advance()
	}
}

// wanted is what the run's tools would leave.
func (g *quickGate) wanted(run *policy.Run) histories.Infrastructure {
	want := g.trees[position(run.Commit)].Applied()
	if run.Request.Kind == policy.AskDestroy {
		want.Terraform = nil
	}
	return want
}

func requestOf(q policy.Request) histories.Request {
	switch {
	case !q.Special():
		return ""
	case q.Kind != policy.AskPlan:
		return histories.Request(q.Kind)
	case q.Partial():
		return histories.Partial
	case q.Remainder != 0:
		return histories.Remainder
	default:
		return histories.Replacement
	}
}
