package config

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// schema is as much of JSON Schema as the configuration needs, in draft 7, which editors know best.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Maximum     *int               `json:"maximum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterned   map[string]*schema `json:"patternProperties,omitempty"`
	OtherKeys   *bool              `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// required are the keys that `defaults` cannot supply.
var required = []string{
	"data_dir", "people", "people.github", "people.slack", "environments",
	"guardrails.name", "verify.name", "verify.run", "required_checks.name", "freeze.schedule", "freeze.for", "freeze.reason",
}

var shapes = map[reflect.Type]*regexp.Regexp{
	reflect.TypeFor[Login]():   loginShape,
	reflect.TypeFor[Grantee](): granteeShape,
	reflect.TypeFor[SlackID](): slackIDShape,
	reflect.TypeFor[Channel](): channelShape,
	reflect.TypeFor[Repo]():    repoShape,
	reflect.TypeFor[Queue]():   queueShape,
}

// WriteSchema writes the JSON Schema of the file, for editors. It knows each key's shape; Load checks more.
func WriteSchema(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(wholeSchema())
}

func wholeSchema() *schema {
	known := definitions{}
	root := known.object(withDefaults(reflect.TypeFor[Config]()), "")
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Title = "plangate.yaml"
	root.Definitions = known
	root.Properties["defaults"] = known.property(reflect.Zero(reflect.TypeFor[*Environment]()), "defaults")
	root.Patterned = map[string]*schema{"^" + ignoredPrefix: {Description: "Ignored: a place for anchors"}}
	return root
}

// definitions holds the schemas that are used in two places, by name.
type definitions map[string]*schema

func (d definitions) define(name string, s *schema) *schema {
	d[name] = s
	return &schema{Ref: "#/definitions/" + name}
}

func (d definitions) object(value reflect.Value, prefix string) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, OtherKeys: new(false)}
	keys := keysOf(value)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		s.Properties[key] = d.property(keys[key], prefix+key)
		if slices.Contains(required, prefix+key) {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

var markdownLink = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)

func (d definitions) property(value reflect.Value, key string) *schema {
	s := d.of(value, key)
	empty := &schema{Type: []string{"null"}}
	switch {
	case s.Ref != "": // draft 7 ignores whatever stands beside a reference
		s = &schema{AnyOf: []*schema{s, empty}}
	case slices.Contains(required, key):
	case s.AnyOf != nil:
		s.AnyOf = append(s.AnyOf, empty)
	default:
		s.Type = append(s.Type, "null")
	}
	s.Description = markdownLink.ReplaceAllString(meanings[key], "$1")
	s.Default = defaultOf(value)
	return s
}

// of mirrors lines.decode.
func (d definitions) of(value reflect.Value, key string) *schema {
	switch t := value.Type(); t.Kind() {
	case reflect.Pointer:
		if t.Elem() == reflect.TypeFor[Environment]() {
			return d.define("Environment", d.object(withDefaults(t.Elem()), ""))
		}
		return d.of(withDefaults(t.Elem()), key)
	case reflect.Slice:
		entry := d.of(reflect.Zero(t.Elem()), key)
		if t.Elem().Kind() == reflect.Struct {
			entry = d.define(t.Elem().Name(), entry)
		}
		return &schema{AnyOf: []*schema{{Type: []string{"array"}, Items: entry}, entry}}
	case reflect.Map:
		return &schema{Type: []string{"object"}, Patterned: map[string]*schema{"": d.of(reflect.Zero(t.Elem()), key)}}
	case reflect.Struct:
		s := d.object(value, key+".")
		if short, ok := value.Interface().(interface{ shorthand() string }); ok {
			return &schema{AnyOf: []*schema{s, s.Properties[short.shorthand()]}}
		}
		return s
	default:
		return d.scalar(value, key)
	}
}

func (d definitions) scalar(value reflect.Value, key string) *schema {
	// The loader takes a scalar's text as it was typed, whatever YAML would make of it.
	text := &schema{Type: []string{"string", "number", "boolean"}}
	if c, ok := value.Interface().(choice); ok {
		return &schema{AnyOf: []*schema{{Enum: c.choices()}, inAnyCase(c.choices())}}
	}
	switch {
	case value.Type() == reflect.TypeFor[Duration]():
		const timeShape = `^(0|(\d{1,4}d)?([\d.]+(h|m|s|ms|us|µs|ns))*)$`
		return d.define("Duration", &schema{Type: []string{"string", "integer"}, Pattern: timeShape, Minimum: new(0), Maximum: new(0)})
	case value.Kind() == reflect.Bool:
		return d.define("Switch", &schema{AnyOf: []*schema{{Type: []string{"boolean"}}, inAnyCase(slices.Concat(trueWords, falseWords))}})
	case value.CanInt():
		return &schema{Type: []string{"integer", "string"}, Pattern: `^\d+$`, Minimum: new(0)}
	case shapes[value.Type()] != nil:
		text.Pattern = shapes[value.Type()].String()
	case key == "guardrails.name":
		return &schema{AnyOf: []*schema{{Enum: slices.Sorted(maps.Keys(builtins))}, text}}
	}
	return text
}

var letter = regexp.MustCompile(`[a-z]`)

// inAnyCase spells out both cases of each letter, since a schema's patterns take no flags.
func inAnyCase(words []string) *schema {
	pattern := letter.ReplaceAllStringFunc(strings.Join(words, "|"), func(l string) string { return "[" + l + strings.ToUpper(l) + "]" })
	return &schema{Type: []string{"string"}, Pattern: "^(" + pattern + ")$"}
}

// defaultOf returns a key's default as JSON, or nil if it has none.
func defaultOf(value reflect.Value) json.RawMessage {
	length, isTime := value.Interface().(Duration)
	switch {
	case value.Kind() == reflect.Struct, value.IsZero() && value.Kind() != reflect.Bool:
		return nil
	case isTime:
		return fmt.Appendf(nil, "%q", spell(time.Duration(length)))
	case value.Kind() == reflect.String:
		return fmt.Appendf(nil, "%q", value)
	case value.Kind() == reflect.Slice && value.Len() == 1:
		return defaultOf(value.Index(0))
	default:
		return fmt.Append(nil, value)
	}
}

// spell writes a time as people do: 24h and 90d, not 24h0m0s.
func spell(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length > day && length%day == 0:
		return fmt.Sprintf("%dd", length/day)
	case length%time.Hour == 0:
		return fmt.Sprintf("%dh", length/time.Hour)
	case length%time.Minute == 0:
		return fmt.Sprintf("%dm", length/time.Minute)
	default:
		return length.String()
	}
}
