package planjson

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/risk"
)

const advice = "use `terraform show -json PLANFILE`"

const maxPlanSize = 512 << 20

var (
	errEmpty     = errors.New("the input is empty; " + advice)
	errNotJSON   = errors.New("not plan JSON, perhaps a binary plan file or a plan's text; " + advice)
	errLog       = errors.New("this is the log that `plan -json` prints, not a plan; " + advice)
	errIsState   = errors.New("not a plan: it has no planned_values and may be state; " + advice)
	errTruncated = errors.New("the plan is cut short; write it again")
	errTrailing  = errors.New("more data follows the plan; give one plan and nothing else")
	errErrored   = errors.New("the plan errored, so its changes are only a part; fix the error and plan again")
	errTooLarge  = errors.New("the plan's JSON is over 512 MB, which is the most that plangate judges; split the root")
	errVersion   = errors.New("format_version is missing or unsupported; plangate reads " + tfjson.PlanFormatVersionConstraints)
)

// ReadPlan reads the output of `terraform show -json PLANFILE`, one entry at a time. It refuses whatever is not
// one whole plan that succeeded, and its errors quote no values.
//
// Unless it is nil, the listener is told the plan's secrets and addresses, even if the plan errored.
// Without one to mask them, the changes have no Edits. Their risks are those that review finds.
func ReadPlan(r io.Reader, listener Listener, review *risk.Review) (policy.Plan, error) {
	p := &planReader{listener: listener, risks: reviewer{Review: review}}
	if listener != nil {
		p.secrets = listener.AddMarked
	}
	return p.readUpTo(maxPlanSize, r)
}

// SkimPlan accepts and refuses just what [ReadPlan] does, several times faster, and keeps no change in memory.
// It passes each to visit instead, without Attributes, ForcedBy and Values, and leaves their risks with review.
// After an error, those visited mean nothing.
func SkimPlan(r io.Reader, review *risk.Review, visit func(policy.Change)) (policy.Plan, error) {
	return (&planReader{skim: visit, risks: reviewer{Review: review}}).readUpTo(maxPlanSize, r)
}

// CheckPlanSize refuses a plan that ReadPlan would find too large, for callers who know its size without reading it.
func CheckPlanSize(size int64) error {
	if size > maxPlanSize {
		return errTooLarge
	}
	return nil
}

func (p *planReader) readUpTo(limit int64, r io.Reader) (policy.Plan, error) {
	limited := &io.LimitedReader{R: r, N: limit + 1}
	plan, err := p.read(limited)
	if limited.N == 0 {
		return policy.Plan{}, errTooLarge
	}
	return plan, err
}

func (p *planReader) read(r io.Reader) (policy.Plan, error) {
	source := &planSource{Reader: r}
	p.in = newStream(source)
	p.seen = map[string]bool{}
	if err := p.in.object(p.section); err != nil {
		return policy.Plan{}, p.explain(cmp.Or(source.failure, err))
	}
	if _, err := p.in.ReadToken(); !errors.Is(err, io.EOF) {
		return policy.Plan{}, errTrailing
	}
	for _, name := range p.sensitiveVariables {
		p.secrets.all(parseValue(p.variables[name].Value))
	}
	for name, variable := range p.variables {
		p.named(name, variable.Value)
	}
	switch {
	case p.errored:
		return policy.Plan{}, errErrored
	case !p.hasPlannedValues:
		return policy.Plan{}, errIsState
	case (&tfjson.Plan{FormatVersion: p.version}).Validate() != nil:
		return policy.Plan{}, errVersion
	}
	p.addRisks()
	for _, d := range p.differences {
		p.plan.Changes[d.change].Edits = d.edits(p.listener.String)
	}
	return p.plan, nil
}

type planReader struct {
	in       stream
	listener Listener
	secrets  planSecrets         // the listener's AddMarked
	skim     func(policy.Change) // if set, it gets the changes, and plan does not
	plan     policy.Plan
	risks    reviewer

	differences []difference

	seen             map[string]bool // top-level keys
	current          string          // the last of them
	version          string
	errored          bool
	hasPlannedValues bool

	// Values and marks are in different sections, which may come in either order.
	variables          map[string]planVariable
	sensitiveVariables []string
}

// explain rewords the decoder's errors, which quote the input.
func (p *planReader) explain(err error) error {
	syntax, badSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if _, badType := errors.AsType[*jsonv2.SemanticError](err); badType {
		err = errShape
	}
	switch {
	case errors.Is(err, errLog):
		return err
	case errors.Is(err, io.EOF) && p.in.InputOffset() == 0:
		return errEmpty
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	case len(p.seen) == 0 && (badSyntax || errors.Is(err, errShape)):
		return errNotJSON
	case badSyntax:
		return fmt.Errorf("invalid JSON after byte %d; %s", syntax.ByteOffset, advice)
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
		return errLog
	case "format_version":
		return p.in.decode(&p.version)
	case "errored":
		return p.in.decode(&p.errored)
	case "complete":
		complete := true
		err := p.in.decode(&complete)
		p.plan.Incomplete = p.plan.Incomplete || !complete
		return err
	case "resource_changes":
		defer p.risks.catchUp()
		return decodeEntries(p.in, p.resourceChange)
	case "resource_drift":
		return decodeEntries(p.in, p.drift)
	case "output_changes":
		return p.in.object(p.outputChange)
	case "action_invocations":
		return decodeEntries(p.in, p.invocation)
	case "deferred_changes", "deferred_action_invocations":
		return decodeEntries(p.in, p.deferral)
	case "variables":
		if p.secrets == nil {
			return p.in.SkipValue()
		}
		return p.in.decode(&p.variables)
	case "planned_values":
		p.hasPlannedValues = p.in.PeekKind() == '{'
		return p.in.object(p.stateValues)
	case "prior_state":
		return p.in.field("values", func() error { return p.in.object(p.stateValues) })
	case "configuration":
		return p.in.object(p.configuration)
	default:
		return p.in.SkipValue()
	}
}

func (p *planReader) resourceChange(entry *planResource) error {
	p.tellResource(entry)
	switch {
	case entry.Address == "":
		return errors.New("an entry has no address")
	case entry.Change == nil:
		return errors.New("an entry has no change")
	case len(entry.Change.Actions) == 0:
		return errors.New("an entry has no actions")
	}
	p.noteProvider(entry.ProviderName)
	c := policy.Change{
		Address:         entry.Address,
		PreviousAddress: entry.PreviousAddress,
		Deposed:         entry.DeposedKey,
		Actions:         entry.Change.actions(),
		Reason:          string(entry.ActionReason),
		Importing:       entry.Change.Importing != nil,
	}
	p.risks.add(c, entry)
	switch {
	case c.Idle():
	case p.skim != nil:
		p.skim(c)
	default:
		entry.Change.describe(&c)
		if p.listener != nil && len(c.Attributes) > 0 {
			p.differences = append(p.differences, entry.Change.difference(len(p.plan.Changes), c))
		}
		p.plan.Changes = append(p.plan.Changes, c)
	}
	return nil
}

// drift is state against reality: a delete here has already happened, and an apply would not do it.
func (p *planReader) drift(entry *planResource) error {
	p.tellResource(entry)
	return nil
}

func (p *planReader) outputChange(name string) error {
	return decodeEntry(p.in, func(change *planChange) error {
		p.secrets.output(change.Before, change.BeforeSensitive)
		p.secrets.output(change.After, change.AfterSensitive)
		p.named(name, change.Before)
		p.named(name, change.After)
		if len(change.Actions) == 0 {
			return errors.New("an entry has no actions")
		}
		if !change.Actions.NoOp() {
			action := strings.Join(change.actions(), ",")
			p.plan.Outputs = append(p.plan.Outputs, policy.OutputChange{Name: name, Action: action})
		}
		return nil
	})
}

func (p *planReader) invocation(entry *planInvocation) error {
	p.secrets.attributes(entry.ConfigValues, entry.ConfigSensitive)
	p.named("", entry.ConfigValues)
	if entry.Address == "" {
		return errors.New("an entry has no address")
	}
	p.noteProvider(entry.ProviderName)
	p.plan.Invocations = append(p.plan.Invocations, entry.Address)
	return nil
}

func (p *planReader) deferral(entry *planDeferral) error {
	p.tellResource(&entry.Resource)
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
			err := p.in.decode(&provider)
			p.noteProvider(cmp.Or(provider.FullName, provider.Name))
			return err
		})
	case "root_module":
		return p.rootModule()
	default:
		return p.in.SkipValue()
	}
}

func (p *planReader) noteProvider(name string) {
	if name != "" && name != "terraform" && name != "terraform.io/builtin/terraform" {
		p.plan.UsesProviders = true
	}
}
