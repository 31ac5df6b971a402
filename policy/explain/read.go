package explain

import (
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// These are the few parts of a plan's JSON that are needed here.
type (
	resourceChange struct {
		Address         string `json:"address"`
		PreviousAddress string `json:"previous_address"`
		Mode            string `json:"mode"`
		Type            string `json:"type"`
		Deposed         string `json:"deposed"`
		Change          values `json:"change"`
	}
	stateModule struct {
		Resources []struct {
			Address string `json:"address"`
			Deposed string `json:"deposed_key"`
			Tainted bool   `json:"tainted"`
		} `json:"resources"`
		Children []stateModule `json:"child_modules"`
	}
	checkResult struct {
		Address struct {
			Kind    string `json:"kind"`
			Display string `json:"to_display"`
		} `json:"address"`
		Status    string        `json:"status"`
		Instances []checkResult `json:"instances"`
		Problems  []struct {
			Message string `json:"message"`
		} `json:"problems"`
	}
)

func (e *explainer) read(planJSON io.Reader) error {
	e.drift = map[string]*values{}
	e.tainted = map[string]bool{}
	e.plan.Arguments = policy.Arguments{}
	changes := map[string]*policy.Change{}
	for i, change := range e.plan.Changes {
		changes[change.Key()] = &e.plan.Changes[i]
	}
	var rest struct {
		Outputs map[string]values `json:"output_changes"`
		Checks  []checkResult     `json:"checks"`
		State   struct {
			Values struct {
				Root stateModule `json:"root_module"`
			} `json:"values"`
		} `json:"prior_state"`
		Configuration struct {
			Root origin.Module `json:"root_module"`
		} `json:"configuration"`
		Changes eachChange `json:"resource_changes"`
		Drift   eachChange `json:"resource_drift"`
	}
	rest.Changes.visit = func(entry resourceChange) { e.addChange(entry, changes) }
	rest.Drift.visit = func(entry resourceChange) { e.drift[entry.Address] = &entry.Change }
	if err := json.UnmarshalRead(planJSON, &rest, lenient); err != nil {
		return err
	}
	e.inventory = rest.Outputs[e.code.Inventory]
	e.addTainted(rest.State.Values.Root)
	e.graph = origin.NewGraph(rest.Configuration.Root, e.code.Links)
	e.addFailedChecks(rest.Checks)
	return nil
}

// eachChange decodes a list of changes one at a time, so that those that do nothing need not stay in memory.
type eachChange struct{ visit func(resourceChange) }

func (c *eachChange) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '[' {
		return in.SkipValue()
	}
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	for in.PeekKind() != ']' {
		var entry resourceChange
		if err := json.UnmarshalDecode(in, &entry); err != nil {
			return err
		}
		if entry.Mode != "data" {
			c.visit(entry)
		}
	}
	_, err := in.ReadToken()
	return err
}

func (e *explainer) addChange(entry resourceChange, changes map[string]*policy.Change) {
	resource := policy.ResourceOf(entry.Address)
	change := changes[policy.Change{Address: entry.Address, Deposed: entry.Deposed}.Key()]
	if change != nil {
		keys := origin.Keys(entry.Address)
		e.objects = append(e.objects, &object{
			Change:       change,
			values:       entry.Change,
			resource:     resource,
			keys:         keys,
			resourceType: entry.Type,
		})
	}
	if arguments := e.code.Arguments[resource]; len(arguments) > 0 {
		e.plan.Arguments[resource] = arguments
	}
	if change == nil || change.Kind() == policy.Update || change.Kind() == policy.Move {
		e.addKept(entry, resource)
	}
}

func (e *explainer) addTainted(module stateModule) {
	for _, resource := range module.Resources {
		if resource.Tainted && resource.Deposed == "" {
			e.tainted[resource.Address] = true
		}
	}
	for _, child := range module.Children {
		e.addTainted(child)
	}
}

// addFailedChecks leaves out the conditions of resources and outputs, whose failure fails the plan.
func (e *explainer) addFailedChecks(checks []checkResult) {
	for _, check := range checks {
		if check.Address.Kind != "check" {
			continue
		}
		instances := check.Instances
		if len(instances) == 0 {
			instances = []checkResult{check}
		}
		for _, instance := range instances {
			if instance.Status != "fail" && instance.Status != "error" {
				continue
			}
			var messages []string
			for _, problem := range instance.Problems {
				messages = append(messages, strings.TrimSpace(problem.Message))
			}
			failed := policy.FailedCheck{Address: instance.Address.Display, Message: strings.Join(messages, " ")}
			e.plan.FailedChecks = append(e.plan.FailedChecks, failed)
		}
	}
	slices.SortFunc(e.plan.FailedChecks, func(a, b policy.FailedCheck) int { return strings.Compare(a.Address, b.Address) })
}
