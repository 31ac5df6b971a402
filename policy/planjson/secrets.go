package planjson

import (
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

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
func (tell planSecrets) parse(valueText, marksText jsontext.Value) (value, marks any) {
	if tell != nil {
		marks = parseMarks(marksText)
	}
	if marks == nil {
		return nil, nil
	}
	return parseValue(valueText), marks
}

func (tell planSecrets) output(value, marks jsontext.Value) { tell.marked(tell.parse(value, marks)) }

// attributes is marked for a resource or an action, whose own keys are always the schema's.
func (tell planSecrets) attributes(valueText, marksText jsontext.Value) {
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

func (tell planSecrets) change(change *planChange) {
	if change != nil {
		tell.attributes(change.Before, change.BeforeSensitive)
		tell.attributes(change.After, change.AfterSensitive)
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
	if p.secrets == nil {
		return p.in.skipEntry()
	}
	var entry struct {
		Values          jsontext.Value `json:"values"`
		SensitiveValues jsontext.Value `json:"sensitive_values"`
		Value           jsontext.Value `json:"value"`
		Sensitive       jsontext.Value `json:"sensitive"`
	}
	err := p.in.decode(&entry)
	p.secrets.attributes(entry.Values, entry.SensitiveValues)
	p.secrets.output(entry.Value, entry.Sensitive)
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

// moduleCall finds the literals that a caller gives to a module's sensitive variables.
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
	for _, name := range sensitive {
		expression, _ := parseValue(arguments[name]).(map[string]any)
		p.secrets.all(expression["constant_value"])
	}
	return err
}
