package view

import (
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// PlanModalID is the callback id of PlanModal.
const PlanModalID = "plan"

var optionPrompts = map[string]string{
	"replace":   "Replace these resources",
	"target":    "Target only these resources or modules",
	"limit":     "Limit to these hosts or groups",
	"tags":      "Only the tasks with these tags",
	"skip-tags": "Skip the tasks with these tags",
}

// PlanModal asks what /plangate plan should do. Whoever asked travels with it, to be answered where they typed.
func PlanModal(environments []string, asker policy.Requester) slack.ModalViewRequest {
	blocks := fit(modalItems, func(p *page) {
		env := slack.NewPlainTextInputBlockElement(nil, nameInput)
		if len(environments) == 1 {
			env.InitialValue = environments[0]
		}
		p.block(slack.NewInputBlock(nameInput, label("Environment"), label(clip(summary.Few(environments, 10), lineLimit)), env))
		p.line(plain("Leave the rest empty to preview everything. Separate several entries with commas. " +
			"If you fill in any, someone else has to approve the run."))
		for _, option := range new(policy.Request).Options() {
			field := slack.NewPlainTextInputBlockElement(label(option.Example), option.Name)
			p.block(slack.NewInputBlock(option.Name, label(optionPrompts[option.Name]), nil, field).WithOptional(true))
		}
	})
	metadata, _ := json.Marshal(asker) // plain data
	return slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: PlanModalID, PrivateMetadata: string(metadata),
		Title: label("Plan"), Submit: label("Plan"), Close: label("Back"), Blocks: slack.Blocks{BlockSet: blocks},
	}
}

// PlanForm is a submitted PlanModal.
type PlanForm struct {
	Command  policy.Command
	Asker    policy.Requester  // who opened it
	Mistakes map[string]string // by input
}

// ReadPlanModal returns what was submitted. ok is false for a view that is not ours.
func ReadPlanModal(view slack.View, environments []string) (form PlanForm, ok bool) {
	if err := json.Unmarshal([]byte(view.PrivateMetadata), &form.Asker); err != nil || view.State == nil {
		return form, false
	}
	typed := func(input string) string { return strings.TrimSpace(view.State.Values[input][input].Value) }
	form.Mistakes = map[string]string{}
	form.Command = policy.Command{Action: policy.AskPlan, Env: meant(typed(nameInput), environments)}
	if !strings.EqualFold(form.Command.Env, typed(nameInput)) {
		form.Mistakes[nameInput] = "There is no such environment. Did you mean " + form.Command.Env + "?"
	}
	for _, option := range form.Command.Request.Options() {
		*option.Values = readValues(typed(option.Name))
		if err := option.Check(); err != nil {
			form.Mistakes[option.Name] = err.Error()
		}
	}
	return form, true
}
