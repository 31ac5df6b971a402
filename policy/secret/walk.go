package secret

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Listener is told what [Walk] finds, repeats included.
type Listener interface {
	// AddNamed gets a value whose name says that it is a secret.
	AddNamed(value string)
	// AddWithin gets a text, such as a script or a URL, that may have secrets in it.
	AddWithin(text string)
}

// Walk finds the secrets in a named value, as decoded from JSON or YAML.
func Walk(name string, value any, to Listener) {
	if _, isNumber := number(value); isNumber && strings.HasSuffix(strings.ToLower(name), "s") {
		return // a count of them
	}
	walk(meaningOf(name), value, to)
}

func walk(m meaning, value any, to Listener) {
	switch value := value.(type) {
	case string:
		walkText(m, value, to)
	case []any:
		for _, element := range value {
			if block, isBlock := element.(map[string]any); isBlock {
				walkFields(m, unrelated, block, to)
			} else {
				walk(m, element, to)
			}
		}
	case map[string]any:
		walkFields(m, m, value, to)
	default:
		if digits, isNumber := number(value); isNumber && m == holdsSecret {
			to.AddNamed(digits)
		}
	}
}

func number(value any) (digits string, ok bool) {
	switch value := value.(type) {
	case json.Number:
		return value.String(), true
	case uint64:
		return strconv.FormatUint(value, 10), true
	default:
		return "", false
	}
}

func walkText(m meaning, text string, to Listener) {
	if m == unrelated && !MayHold(text) {
		return
	}
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, "{[") == 0 && json.Valid([]byte(trimmed)) {
		var inner any
		decoder := json.NewDecoder(strings.NewReader(trimmed))
		decoder.UseNumber()
		if decoder.Decode(&inner) == nil {
			walk(m, inner, to)
			return
		}
	}
	if m.covers(text) {
		to.AddNamed(text)
	} else {
		to.AddWithin(text)
	}
}

// MayHold is false for a text, or a value's JSON, in which Walk would find nothing unless its own name says so.
func MayHold[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] == '@' { // after a URL's password
			return true
		}
	}
	return Index(text) >= 0
}

var (
	pairNames  = []string{"name", "Name", "key", "Key", "ParameterKey"}
	pairValues = setOf("value Value values ParameterValue insecure_value")
	primitives = setOf("string number bool")
)

// walkFields passes the object's meaning on to its "value", and entries on to its other strings: a map of passwords
// has a password under every key, and a block named secret has settings.
func walkFields(object, entries meaning, fields map[string]any, to Listener) {
	if isTyped(fields) {
		walk(object, fields["value"], to)
		return
	}
	for key, field := range fields {
		text, isText := field.(string)
		switch {
		case pairValues[key]:
			walk(max(object, pairMeaning(fields)), field, to)
		case isText && entries == holdsSecret && !isAspect(key):
			walkText(entries, text, to)
		default:
			Walk(key, field, to)
		}
	}
}

func pairMeaning(fields map[string]any) (m meaning) {
	for _, key := range pairNames {
		name, _ := fields[key].(string)
		m = max(m, meaningOf(name))
	}
	return m
}

// isAspect takes a lone "key" or "user" for a part of a reference or a login, and stripe_key or app_user for an entry.
func isAspect(key string) bool {
	all := words(key)
	if len(all) == 0 {
		return false
	}
	last := all[len(all)-1]
	return aspects[last] && (len(all) == 1 || last != "key" && last != "user")
}

// isTyped knows the wrapper in which Terraform's state keeps a value whose type is not in the schema.
func isTyped(fields map[string]any) bool {
	_, hasValue := fields["value"]
	_, isComplex := fields["type"].([]any)
	primitive, _ := fields["type"].(string)
	return len(fields) == 2 && hasValue && (isComplex || primitives[primitive])
}
