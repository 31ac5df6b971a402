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

	policy.ApproveLater:       "Approve for later",
	policy.ApproveAfterFreeze: "Approve after the freeze",
	policy.VerifyAgain:        "Verify again",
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
	policy.VerifyAgain:  "asked to verify it again",
}

// runButtons puts first the one to press.
func runButtons(v pipeline.View) (buttons []slack.BlockElement) {
	actions := slices.DeleteFunc(v.Gate.Actions(v.Run), func(action policy.Action) bool { return !offered(v, action) })
	next := nextAction(v)
	if i := slices.Index(actions, next); i > 0 {
		actions = slices.Insert(slices.Delete(actions, i, i+1), 0, next)
	}
	for _, action := range actions {
		b := runButton(action, v.Run)
		if action == policy.AllowDestroy {
			b.Style = slack.StyleDanger
		} else if action == next && action != policy.Discard {
			b.Style = slack.StylePrimary
		}
		if action == policy.Approve {
			b.Confirm = confirmRisks(v.Run)
		}
		buttons = append(buttons, b)
	}
	if _, stopped := stopOf(v); stopped && next == "" && !v.Verdict.Scheduled() { // Approve would only be refused
		buttons = append(laterButtons(v), buttons...)
	} else {
		buttons = append(buttons, laterButtons(v)...)
	}
	if v.Gate.CanVerifyAgain(v.Run) && v.Run.Base != "" {
		buttons = append(buttons, rollBackButton(v.Run))
	}
	if leavesUnapplied(v.Gate, v.Run) {
		buttons = append(buttons, planButton(v.Run.Env))
	}
	return buttons
}

// nextAction is the button that moves an open run on. Under a stop that only a new commit ends, that is Discard.
func nextAction(v pipeline.View) policy.Action {
	obstacle, obstructed := v.Verdict.Blocker()
	switch {
	case v.Run.State == policy.Held:
		return policy.Accept
	case v.Verdict.Scheduled():
		return ""
	case !obstructed:
		return policy.Approve
	case obstacle.Topic == policy.TopicGuardrail && guardrailBroke(v.Run):
		return policy.PlanAgain
	case obstacle.NeedsCommit():
		return policy.Discard
	case obstacle.Level == policy.Stop:
		return ""
	case len(v.Verdict.Unknown) > 0:
		return policy.Identify
	case len(v.Verdict.Blocked) > 0:
		return policy.AllowDestroy
	default:
		return policy.Waive
	}
}

func guardrailBroke(run *policy.Run) bool {
	return slices.ContainsFunc(run.Guardrails, func(g policy.Guardrail) bool { return g.Outcome == policy.GuardrailErrored })
}

// leavesUnapplied reports whether the newest run has ended short of the branch's head, as a repair or an unlock does.
func leavesUnapplied(gate policy.Gate, run *policy.Run) bool {
	env := gate.Env
	if run == nil || env.LastRun != run.ID || run.State.Open() || len(env.Unapplied) == 0 {
		return false
	}
	return run.Commit != env.Noticed.Commit || !run.Request.Settles()
}

// Messages stay in Slack for years, so the values of these buttons keep their formats.

func runButton(action policy.Action, run *policy.Run) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(action), fmt.Sprintf("%d:%s", run.ID, run.Seen()), label(labels[action]))
}

func reconcileButton(r *policy.Report) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(policy.Reconcile), fmt.Sprintf("%d:%s", r.ID, r.Env), label("Reconcile"))
}

func rollBackButton(run *policy.Run) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(policy.AskRollback), fmt.Sprintf("%d:%s", run.ID, run.Env), label("Roll back"))
}

// planButton does what /plangate plan ENV does.
func planButton(env string) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(string(policy.AskPlan), env, label("Plan the branch"))
}

// offered leaves out the buttons that would have nothing to do.
func offered(v pipeline.View, action policy.Action) bool {
	switch action {
	case policy.AllowDestroy:
		return len(v.Verdict.Blocked) > 0
	case policy.Discard:
		return v.Verdict.Appointment == nil // Cancel does the same
	case policy.Identify:
		return len(v.Verdict.Unknown) > 0
	case policy.Waive:
		return len(v.Verdict.Waivable()) > 0
	case policy.PlanAgain:
		unverified := slices.ContainsFunc(v.Verdict.Held, func(c policy.Commit) bool { return c.Origin == policy.Unverified })
		return !v.Run.State.Open() || unverified || guardrailBroke(v.Run) || len(v.Verdict.Waivable()) > 0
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

// ReadCommandButton returns the command that a button stands for, if it is not a run's.
func ReadCommandButton(action, value string) (policy.Command, bool) {
	if action == string(policy.AskPlan) || action == string(policy.AskCatchUp) {
		return policy.Command{Action: policy.Action(action), Env: value}, true
	}
	number, env, _ := strings.Cut(value, ":")
	id, err := strconv.ParseInt(number, 10, 64)
	if action == string(policy.AskRollback) {
		return policy.Command{Action: policy.AskRollback, Env: env, Request: policy.Request{Undo: id}}, err == nil
	}
	return policy.Command{Action: policy.Reconcile, Env: env, Report: id}, action == string(policy.Reconcile) && err == nil
}
