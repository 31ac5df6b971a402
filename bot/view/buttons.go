package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

var labels = map[policy.Action]string{
	policy.Approve:      "Approve",
	policy.AllowDestroy: "Allow destroy",
	policy.Discard:      "Discard",
	policy.Accept:       "Accept",
	policy.Waive:        "Waive",
	policy.PlanAgain:    "Plan again",
	policy.Cancel:       "Cancel",
	policy.BreakGlass:   "Break glass",
	policy.Identify:     "Identify",
}

// deeds completes a sentence that starts with who did it.
var deeds = map[policy.Action]string{
	policy.Approve:      "approved",
	policy.AllowDestroy: "allowed the destroy",
	policy.Discard:      "discarded it",
	policy.Accept:       "accepted what was held",
	policy.Waive:        "waived the hold",
	policy.PlanAgain:    "asked for a new plan",
	policy.Cancel:       "cancelled it",
	policy.BreakGlass:   "broke the glass",
	policy.Identify:     "identified a contributor",
}

func drawButtons(p *page, v card) {
	_, obstructed := v.Verdict.Blocker()
	var buttons []slack.BlockElement
	for _, action := range v.Gate.Actions(v.Run) {
		if !offered(v.View, action) {
			continue
		}
		b := runButton(action, v.Run)
		if action == policy.Approve && !obstructed {
			b.Style = slack.StylePrimary
		} else if action == policy.AllowDestroy {
			b.Style = slack.StyleDanger
		}
		buttons = append(buttons, b)
	}
	if len(buttons) > 0 {
		// The id changes with the state, so that Slack does not carry a pressed button over to the edit.
		p.block(slack.NewActionBlock(fmt.Sprintf("run-%d-%s", v.Run.ID, v.Run.State), buttons...))
	}
}

// Messages stay in Slack for years, so the values of these two buttons keep their formats.

func runButton(action policy.Action, run *policy.Run) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(action), fmt.Sprintf("%d:%s", run.ID, run.Seen()), label(labels[action]))
}

func reconcileButton(r *policy.Report) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(policy.Reconcile), fmt.Sprintf("%d:%s", r.ID, r.Env), label("Reconcile"))
}

// offered leaves out the buttons that would have nothing to do.
func offered(v pipeline.View, action policy.Action) bool {
	switch action {
	case policy.AllowDestroy:
		return len(v.Verdict.Blocked) > 0
	case policy.Identify:
		return len(v.Verdict.Unknown) > 0
	case policy.Waive:
		return len(v.Verdict.Waivable()) > 0
	case policy.PlanAgain:
		unverified := slices.ContainsFunc(v.Verdict.Held, func(c policy.Commit) bool { return c.Origin == policy.Unverified })
		broke := slices.ContainsFunc(v.Run.Guardrails, func(g policy.Guardrail) bool { return g.Outcome == policy.GuardrailErrored })
		return !v.Run.State.Open() || unverified || broke || len(v.Verdict.Waivable()) > 0
	default:
		return true
	}
}

// ReadButton returns the click that a run's button stands for.
func ReadButton(action, value string) (policy.Click, bool) {
	id, seen, _ := strings.Cut(value, ":")
	run, err := strconv.ParseInt(id, 10, 64)
	_, known := labels[policy.Action(action)]
	return policy.Click{Action: policy.Action(action), Run: run, Seen: seen}, known && err == nil
}

// ReadReconcile returns the command that a report's button stands for.
func ReadReconcile(action, value string) (policy.Command, bool) {
	id, env, _ := strings.Cut(value, ":")
	report, err := strconv.ParseInt(id, 10, 64)
	return policy.Command{Action: policy.Reconcile, Env: env, Report: report}, action == string(policy.Reconcile) && err == nil
}
