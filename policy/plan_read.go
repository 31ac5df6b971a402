package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

const planJSONAdvice = "use `terraform show -json PLANFILE`"

const maxPlanSize = 512 << 20

var (
	errPlanEmpty     = errors.New("the input is empty; " + planJSONAdvice)
	errPlanNotJSON   = errors.New("not plan JSON, perhaps a binary plan file or a plan's text; " + planJSONAdvice)
	errPlanLog       = errors.New("this is the log that `plan -json` prints, not a plan; " + planJSONAdvice)
	errPlanIsState   = errors.New("not a plan: it has no planned_values and may be state; " + planJSONAdvice)
	errPlanTruncated = errors.New("the plan is cut short; write it again")
	errPlanTrailing  = errors.New("more data follows the plan; give one plan and nothing else")
	errPlanErrored   = errors.New("the plan errored, so its changes are only a part; fix the error and plan again")
	errPlanTooLarge  = errors.New("the plan's JSON is over 512 MB, which is the most that plangate judges; split the root")
	errPlanVersion   = errors.New("format_version is missing or unsupported; plangate reads " + tfjson.PlanFormatVersionConstraints)
)

// ReadPlan reads the output of `terraform show -json PLANFILE`, one entry at a time. It refuses whatever is not
// one whole plan that succeeded, and its errors quote no values.
//
// Unless it is nil, sensitive is called with every value that the plan marks sensitive, repeats included,
// even if the plan errored.
func ReadPlan(r io.Reader, sensitive func(value string)) (Plan, error) {
	return readPlanUpTo(maxPlanSize, r, sensitive)
}

// CheckPlanSize refuses a plan that ReadPlan would find too large, for callers who know its size without reading it.
func CheckPlanSize(size int64) error {
	if size > maxPlanSize {
		return errPlanTooLarge
	}
	return nil
}

func readPlanUpTo(limit int64, r io.Reader, sensitive func(value string)) (Plan, error) {
	limited := &io.LimitedReader{R: r, N: limit + 1}
	plan, err := readPlan(limited, sensitive)
	if limited.N == 0 {
		return Plan{}, errPlanTooLarge
	}
	return plan, err
}

func readPlan(r io.Reader, sensitive func(value string)) (Plan, error) {
	p := planReader{in: &planStream{Decoder: json.NewDecoder(r)}, secrets: sensitive, seen: map[string]bool{}}
	p.in.UseNumber()
	if err := p.in.object(p.section); err != nil {
		return Plan{}, p.explain(err)
	}
	if _, err := p.in.Token(); !errors.Is(err, io.EOF) {
		return Plan{}, errPlanTrailing
	}
	for _, name := range p.sensitiveVariables {
		p.secrets.all(p.variables[name].Value)
	}
	switch {
	case p.errored:
		return Plan{}, errPlanErrored
	case !p.hasPlannedValues:
		return Plan{}, errPlanIsState
	case (&tfjson.Plan{FormatVersion: p.version}).Validate() != nil:
		return Plan{}, errPlanVersion
	}
	return p.plan, nil
}

type planReader struct {
	in      *planStream
	secrets planSecrets
	plan    Plan

	seen             map[string]bool // top-level keys
	current          string          // the last of them
	version          string
	errored          bool
	hasPlannedValues bool

	// Values and marks are in different sections, which may come in either order.
	variables          map[string]tfjson.PlanVariable
	sensitiveVariables []string
}

// explain rewords encoding/json's errors, which quote the input.
func (p *planReader) explain(err error) error {
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	if _, badType := errors.AsType[*json.UnmarshalTypeError](err); badType {
		err = errPlanShape
	}
	switch {
	case errors.Is(err, errPlanLog):
		return err
	case errors.Is(err, io.EOF) && p.in.InputOffset() == 0:
		return errPlanEmpty
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errPlanTruncated
	case len(p.seen) == 0 && (badSyntax || errors.Is(err, errPlanShape)):
		return errPlanNotJSON
	case badSyntax:
		return fmt.Errorf("invalid JSON after byte %d; %s", p.in.InputOffset(), planJSONAdvice)
	case len(p.seen) == 0:
		return fmt.Errorf("cannot read the plan: %w", err)
	default:
		return fmt.Errorf("cannot read %.40q: %w", p.current, err)
	}
}

func (p *planReader) section(key string) error {
	p.current = key
	if p.seen[key] {
		return errors.New("the key is repeated")
	}
	p.seen[key] = true

	switch key {
	case "@level", "@message":
		return errPlanLog
	case "format_version":
		return p.in.Decode(&p.version)
	case "errored":
		return p.in.Decode(&p.errored)
	case "complete":
		complete := true
		err := p.in.Decode(&complete)
		p.plan.Incomplete = p.plan.Incomplete || !complete
		return err
	case "resource_changes":
		return decodePlanEntries(p.in, p.resourceChange)
	case "resource_drift":
		return decodePlanEntries(p.in, p.drift)
	case "output_changes":
		return p.in.object(p.outputChange)
	case "action_invocations":
		return decodePlanEntries(p.in, p.invocation)
	case "deferred_changes", "deferred_action_invocations":
		return decodePlanEntries(p.in, p.deferral)
	case "variables":
		if p.secrets == nil {
			return p.in.skip()
		}
		return p.in.Decode(&p.variables)
	case "planned_values":
		before := p.in.opened
		err := p.in.object(p.stateValues)
		p.hasPlannedValues = p.in.opened > before // not null
		return err
	case "prior_state":
		return p.in.field("values", func() error { return p.in.object(p.stateValues) })
	case "configuration":
		return p.in.object(p.configuration)
	default:
		return p.in.skip()
	}
}

func (p *planReader) resourceChange(entry *tfjson.ResourceChange) error {
	p.secrets.change(entry.Change)
	switch {
	case entry.Address == "":
		return errors.New("an entry has no address")
	case entry.Change == nil:
		return errors.New("an entry has no change")
	case len(entry.Change.Actions) == 0:
		return errors.New("an entry has no actions")
	}
	p.noteProvider(entry.ProviderName)
	c := Change{
		Address:         entry.Address,
		PreviousAddress: entry.PreviousAddress,
		Deposed:         entry.DeposedKey,
		Actions:         planActionNames(entry.Change.Actions),
		Reason:          string(entry.ActionReason),
		Importing:       entry.Change.Importing != nil,
	}
	if c.idle() {
		return nil
	}
	c.Attributes, c.ForcedBy = changedAttributes(entry.Change), forcingAttributes(entry.Change)
	values, _ := json.Marshal(entry.Change.After) // it came from JSON
	c.Values = fmt.Sprintf("%x", sha256.Sum256(values))
	p.plan.Changes = append(p.plan.Changes, c)
	return nil
}

// drift is state against reality: a delete here has already happened, and an apply would not do it.
func (p *planReader) drift(entry *tfjson.ResourceChange) error {
	p.secrets.change(entry.Change)
	return nil
}

func (p *planReader) outputChange(name string) error {
	return decodePlanEntry(p.in, func(change *tfjson.Change) error {
		p.secrets.marked(change.Before, change.BeforeSensitive)
		p.secrets.marked(change.After, change.AfterSensitive)
		if len(change.Actions) == 0 {
			return errors.New("an entry has no actions")
		}
		if !change.Actions.NoOp() {
			action := strings.Join(planActionNames(change.Actions), ",")
			p.plan.Outputs = append(p.plan.Outputs, OutputChange{Name: name, Action: action})
		}
		return nil
	})
}

func (p *planReader) invocation(entry *tfjson.ActionInvocation) error {
	p.secrets.attributes(entry.ConfigValues, entry.ConfigSensitive)
	if entry.Address == "" {
		return errors.New("an entry has no address")
	}
	p.noteProvider(entry.ProviderName)
	p.plan.Invocations = append(p.plan.Invocations, entry.Address)
	return nil
}

// planDeferral is a change or an invocation that is left to a later plan.
type planDeferral struct {
	Resource   tfjson.ResourceChange   `json:"resource_change"`
	Invocation tfjson.ActionInvocation `json:"action_invocation"`
}

func (p *planReader) deferral(entry *planDeferral) error {
	p.secrets.change(entry.Resource.Change)
	p.secrets.attributes(entry.Invocation.ConfigValues, entry.Invocation.ConfigSensitive)
	p.plan.Incomplete = true
	return nil
}

func (p *planReader) configuration(key string) error {
	switch key {
	case "provider_config":
		return p.in.object(func(string) error {
			var provider struct {
				Name     string `json:"name"`
				FullName string `json:"full_name"`
			}
			err := p.in.Decode(&provider)
			p.noteProvider(cmp.Or(provider.FullName, provider.Name))
			return err
		})
	case "root_module":
		var err error
		p.sensitiveVariables, err = p.configModule()
		return err
	default:
		return p.in.skip()
	}
}

func (p *planReader) noteProvider(name string) {
	if name != "" && name != "terraform" && name != "terraform.io/builtin/terraform" {
		p.plan.UsesProviders = true
	}
}

func planActionNames(actions tfjson.Actions) []string {
	names := make([]string, len(actions))
	for i, action := range actions {
		names[i] = string(action)
	}
	return names
}

// changedAttributes puts those known only after the apply last, since they are mostly consequences of the others.
func changedAttributes(change *tfjson.Change) []string {
	before, existed := change.Before.(map[string]any)
	after, remains := change.After.(map[string]any)
	if !existed || !remains {
		return nil
	}
	unknown, _ := change.AfterUnknown.(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(unknown)))
	slices.Sort(names)
	var edited, computed []string
	for _, name := range slices.Compact(names) {
		switch {
		case unknown[name] == true:
			computed = append(computed, name)
		case !reflect.DeepEqual(before[name], after[name]), anyPlanMark(unknown[name]):
			edited = append(edited, name)
		}
	}
	return append(edited, computed...)
}

// anyPlanMark reports whether a tree of marks has a true in it.
func anyPlanMark(marks any) bool {
	switch marks := marks.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(marks)), anyPlanMark)
	case []any:
		return slices.ContainsFunc(marks, anyPlanMark)
	default:
		return marks == true
	}
}

// forcingAttributes keeps the first step of each path, since the later ones may be keys of a sensitive map.
func forcingAttributes(change *tfjson.Change) []string {
	var names []string
	for _, path := range change.ReplacePaths {
		if steps, _ := path.([]any); len(steps) > 0 {
			if name, ok := steps[0].(string); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
