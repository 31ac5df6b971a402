package planjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/policy/secret"
)

// Listener is told what masking a plan's text takes, repeats included.
type Listener interface {
	secret.Listener
	// AddMarked gets a value that Terraform marks sensitive.
	AddMarked(value string)
	// AddAddress gets the address of a resource.
	AddAddress(address string)
	// String masks a text, by all that it has been told.
	String(text string) string
}

// NamedValues tells the listener of the secrets that names give away in a JSON value. What is not JSON has none.
func NamedValues(name string, value json.RawMessage, to secret.Listener) {
	if secret.Index(name) >= 0 || secret.MayHold([]byte(value)) {
		secret.Walk(name, parseValue(value), to)
	}
}

func (p *planReader) named(name string, value rawValue) {
	if p.listener != nil {
		NamedValues(name, json.RawMessage(value), p.listener)
	}
}

func (p *planReader) tellResource(entry *planResource) {
	if p.listener == nil || entry.Change == nil {
		return
	}
	p.listener.AddAddress(entry.Address)
	p.listener.AddAddress(entry.PreviousAddress)
	p.secrets.attributes(entry.Change.Before, entry.Change.BeforeSensitive)
	p.secrets.attributes(entry.Change.After, entry.Change.AfterSensitive)
	p.named("", entry.Change.Before)
	p.named("", entry.Change.After)
}

// planSecrets is told each sensitive value. When it is nil, nobody is asking.
type planSecrets func(value string)

// SensitiveValues calls sensitive with each secret in a JSON value that is hidden as a whole, as [ReadPlan] would.
// What is not JSON has none.
func SensitiveValues(value json.RawMessage, sensitive func(value string)) {
	planSecrets(sensitive).all(parseValue(value))
}

func (tell planSecrets) all(value any) {
	if tell == nil {
		return
	}
	switch value := value.(type) {
	case string:
		tell(value)
	case json.Number:
		tell(value.String())
	case []any:
		for _, element := range value {
			tell.all(element)
		}
	case map[string]any:
		for key, element := range value {
			// The JSON does not tell a map from a block, so keys like "host" and "user_name" are taken for the schema's.
			if strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") != "" {
				tell(key)
			}
			tell.all(element)
		}
	}
}

// marked follows a tree of marks that has the shape of value, in which true covers all that is below it.
func (tell planSecrets) marked(value, marks any) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			tell.all(value)
		}
	case []any:
		elements, _ := value.([]any)
		for i := range min(len(elements), len(marks)) {
			tell.marked(elements[i], marks[i])
		}
	case map[string]any:
		fields, _ := value.(map[string]any)
		for key, mark := range marks {
			tell.marked(fields[key], mark)
		}
	}
}

// parse leaves alone a value that nobody asks about, or that has nothing marked.
func (tell planSecrets) parse(valueText rawValue, marksText rawMarks) (value, marks any) {
	if tell != nil {
		marks = parseValue(marksText)
	}
	if marks == nil {
		return nil, nil
	}
	return parseValue(valueText), marks
}

func (tell planSecrets) output(value rawValue, marks rawMarks) { tell.marked(tell.parse(value, marks)) }

// attributes is marked for a resource or an action, whose own keys are always the schema's.
func (tell planSecrets) attributes(valueText rawValue, marksText rawMarks) {
	value, marks := tell.parse(valueText, marksText)
	fields, isObject := value.(map[string]any)
	if !isObject || marks != true {
		tell.marked(value, marks)
		return
	}
	for _, field := range fields {
		tell.all(field)
	}
}

// stateValues reads one key of planned_values, of the prior state's values, or of a module in either.
func (p *planReader) stateValues(key string) error {
	switch key {
	case "root_module":
		return p.in.object(p.stateValues)
	case "child_modules":
		return p.in.array(func() error { return p.in.object(p.stateValues) })
	case "resources":
		return p.in.array(p.stateEntry)
	case "outputs":
		return p.in.object(func(string) error { return p.stateEntry() })
	default:
		return p.in.SkipValue()
	}
}

// stateEntry reads a resource or an output.
func (p *planReader) stateEntry() error {
	text, err := p.in.ReadValue()
	if p.current == "prior_state" {
		p.risks.AddState(text)
	}
	if err != nil || p.secrets == nil {
		return err
	}
	var entry struct {
		Mode            jsontext.Value `json:"mode"`
		Address         jsontext.Value `json:"address"`
		Values          rawValue       `json:"values"`
		SensitiveValues rawMarks       `json:"sensitive_values"`
		Value           rawValue       `json:"value"`
		Sensitive       rawMarks       `json:"sensitive"`
	}
	err = newStream(bytes.NewBuffer(text)).decode(&entry)
	p.secrets.attributes(entry.Values, entry.SensitiveValues)
	p.secrets.output(entry.Value, entry.Sensitive)
	if string(entry.Mode) == `"data"` { // everything else is among the changes too
		address, _ := parseValue(entry.Address).(string)
		p.listener.AddAddress(address)
		p.named("", entry.Values)
	}
	return err
}

// configModule reads a module's configuration, and returns the names of its sensitive variables if anybody is asking.
func (p *planReader) configModule() (sensitive []string, err error) {
	err = p.in.object(func(key string) error {
		switch {
		case key == "resources":
			return p.in.array(p.in.skipEntry)
		case key == "module_calls":
			return p.in.object(func(string) error { return p.moduleCall() })
		case key == "variables" && p.secrets != nil:
			return p.in.object(func(name string) error {
				var variable planDeclaration
				err := p.in.decode(&variable)
				p.named(name, variable.Default)
				if variable.Sensitive {
					sensitive = append(sensitive, name)
					p.secrets.all(parseValue(variable.Default))
				}
				return err
			})
		default:
			return p.in.SkipValue()
		}
	})
	return sensitive, err
}

// moduleCall finds the literals that a caller gives to a module's secret variables.
func (p *planReader) moduleCall() error {
	var arguments map[string]jsontext.Value
	var sensitive []string
	err := p.in.object(func(key string) (err error) {
		switch {
		case key == "module":
			sensitive, err = p.configModule()
			return err
		case key == "expressions" && p.secrets != nil:
			return p.in.decode(&arguments)
		default:
			return p.in.SkipValue()
		}
	})
	for name, argument := range arguments {
		expression, _ := parseValue(argument).(map[string]any)
		secret.Walk(name, expression["constant_value"], p.listener)
		if slices.Contains(sensitive, name) {
			p.secrets.all(expression["constant_value"])
		}
	}
	return err
}
