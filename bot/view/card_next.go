package view

import (
	"slices"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// step is what ends a stop, and what then follows if nothing else stops the run.
type step struct{ do, then string }

var nextSteps = map[policy.Topic]step{
	policy.TopicNever:        {do: "Nobody can allow this."},
	policy.TopicGuardrail:    {do: "Merge a fix, which gets a new card."},
	policy.TopicCheckFailed:  {do: "Run the check again on GitHub, or merge a fix. This card follows by itself."},
	policy.TopicCheckAwaited: {"Wait for the checks on GitHub.", "The approvers are called once they have passed."},
	policy.TopicAfter:        {"The environment that it waits for has to be applied first.", "This one is then planned again, on a new card."},
	policy.TopicVerification: {"The environment that it waits for has to pass its verification.", "The approvers are called then."},
	policy.TopicSoak:         {"Wait for the soak to end.", "The approvers are called then."},
	policy.TopicFreeze:       {"Wait for the freeze to end.", "The approvers are called then."},
}

// stopOf returns the gravest stop of a waiting run.
func stopOf(v pipeline.View) (policy.Finding, bool) {
	obstacle, _ := v.Verdict.Blocker()
	return obstacle, v.Run.State == policy.Waiting && obstacle.Level == policy.Stop
}

// toldByItself reports a stop whose own words say what ends it. Those stand beside the buttons, in place of a next step.
func toldByItself(v pipeline.View, f policy.Finding) bool {
	stop, stopped := stopOf(v)
	_, hasStep := nextSteps[f.Topic]
	return stopped && f == stop && !hasStep && !v.Verdict.Scheduled() && !v.Verdict.Queued(v.Run)
}

func nextStep(v pipeline.View) []span {
	stop, stopped := stopOf(v)
	next := nextSteps[stop.Topic]
	switch {
	case v.Verdict.Queued(v.Run):
		return []span{bold("Next: "), plain("Nothing. Approve all has approved it, and it applies in its turn.")}
	case v.Verdict.Scheduled() && stopped:
		return []span{bold("Next: "), plain("Nothing. Cancel ends the run.")}
	case v.Verdict.Scheduled():
		return []span{bold("Next: "), plain("Nothing. Approve is for applying it sooner, and Cancel ends the run.")}
	case v.Run.TooEarly() && v.Run.ID != v.Gate.Env.LastRun:
		return nil
	case v.Run.TooEarly() && len(v.Verdict.Awaited()) > 0:
		return []span{bold("Next: "), plain("Nothing. Once those outputs are applied, this is planned on a new card.")}
	case !stopped:
		return afterFailure(v.Run)
	case toldByItself(v, stop):
		return []span{bold("🛑 Stopped: "), plain(stop.Text)}
	case stop.Topic == policy.TopicNever:
		next.do += " " + v.Run.Request.WayPastNever()
	case stop.Topic == policy.TopicGuardrail && guardrailBroke(v.Run):
		next.do = "Mend what kept the guardrail from running, and press Plan again."
	case stop.Topic == policy.TopicFreeze && v.Gate.Env.Freeze != nil:
		next.do = "An admin ends the freeze with /plangate unfreeze " + v.Run.Env + "."
	case stop.Topic == policy.TopicAfter && v.Run.Wave() != 0: // Approve all keeps its plan
		next.then = ""
	}
	if slices.ContainsFunc(v.Verdict.Findings, func(f policy.Finding) bool { return f.Level == policy.Stop && f.Topic != stop.Topic }) {
		next.then = "That is not all that stops it."
	}
	if next.then != "" {
		next.do += " " + next.then
	}
	return []span{bold("Next: "), plain(next.do)}
}

func afterFailure(run *policy.Run) []span {
	if f := run.Result.Failure; f != nil {
		return []span{bold("Next: "), plain(f.Next)}
	}
	return nil
}
