package config

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

// lines remembers where each key was written, by its dotted path.
type lines map[string]int

// mistake blames a key or, if it was left out, the nearest one above it.
func (l lines) mistake(key, format string, args ...any) error {
	at := key
	for l[at] == 0 && strings.Contains(at, ".") {
		at = at[:strings.LastIndex(at, ".")]
	}
	return mistakeAt(max(l[at], 1), "%s: %s", strings.TrimPrefix(key, "."), fmt.Sprintf(format, args...))
}

// mistakeIn blames a list, on the line of the entry at fault.
func (l lines) mistakeIn(key string, entry int, format string, args ...any) error {
	return lines{key: l[fmt.Sprintf("%s[%d]", key, entry)]}.mistake(key, format, args...)
}

// decode fills into from n, following `yaml` tags. An empty value leaves the default.
func (l lines) decode(n *node, into reflect.Value, key string) error {
	if n.kind == nothing {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(withDefaults(into.Type().Elem()).Addr())
		into = into.Elem()
	}
	switch into.Kind() {
	case reflect.Slice:
		return l.decodeList(n, into, key)
	case reflect.Struct, reflect.Map:
		if short, ok := into.Interface().(interface{ shorthand() string }); ok && n.kind == scalar {
			n = &node{kind: mapping, fields: []field{{key: short.shorthand(), line: n.line, value: n}}}
		}
		if n.kind != mapping {
			return l.mistake(key, "this takes %s, not %s", mapping, n.kind)
		}
		return l.decodeFields(n, into, key)
	default:
		if n.kind != scalar {
			return l.mistake(key, "this takes %s, not %s", scalar, n.kind)
		}
		if err := decodeScalar(n.text, into); err != nil {
			return l.mistake(key, "%v", err)
		}
		return nil
	}
}

func withDefaults(t reflect.Type) reflect.Value {
	value := reflect.New(t)
	if d, ok := value.Interface().(interface{ setDefaults() }); ok {
		d.setDefaults()
	}
	return value.Elem()
}

func (l lines) decodeList(n *node, into reflect.Value, key string) error {
	items := n.asList()
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		at := fmt.Sprintf("%s[%d]", key, i)
		l[at] = item.line
		if item.kind == nothing {
			return l.mistake(at, "this entry is empty")
		}
		into.Index(i).Set(withDefaults(into.Type().Elem()))
		if err := l.decode(item, into.Index(i), at); err != nil {
			return err
		}
	}
	return nil
}

func (l lines) decodeFields(n *node, into reflect.Value, key string) error {
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, f := range n.fields {
		at := key + "." + f.key
		l[at] = f.line
		if into.Kind() == reflect.Map {
			value := reflect.New(into.Type().Elem()).Elem()
			if f.value.kind == nothing && value.Kind() == reflect.String {
				return l.mistake(at, `this has no value; write "" if it should be empty`)
			} else if f.value.kind == nothing {
				return l.mistake(at, "this has no keys; indent them under it, or write {} for the defaults alone")
			}
			if err := l.decode(f.value, value, at); err != nil {
				return err
			}
			into.SetMapIndex(reflect.ValueOf(f.key), value)
			continue
		}
		known := keysOf(into)
		target, ok := known[f.key]
		if !ok {
			return l.unknownKey(at, f.key, slices.Sorted(maps.Keys(known)))
		}
		if err := l.decode(f.value, target, at); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(structure reflect.Value) map[string]reflect.Value {
	keys := map[string]reflect.Value{}
	for f, value := range structure.Fields() {
		if key := f.Tag.Get("yaml"); key != "" {
			keys[key] = value
		}
	}
	return keys
}

func (l lines) unknownKey(at, key string, known []string) error {
	advice := ""
	if at == "."+key {
		known = append(known, "defaults")
		advice = " A key that only holds anchors starts with " + ignoredPrefix
	}
	return l.mistake(at, "unknown key; did you mean %q?%s", Nearest(key, known), advice)
}

// Nearest returns the choice that is fewest edits away from a mistyped word.
func Nearest(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	word = strings.ToLower(word)
	return slices.MinFunc(choices, func(a, b string) int {
		return levenshtein.Distance(word, a, nil) - levenshtein.Distance(word, b, nil)
	})
}

var (
	trueWords  = []string{"true", "yes", "on"}
	falseWords = []string{"false", "no", "off"}
)

func decodeScalar(text string, into reflect.Value) error {
	if u, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(strings.TrimSpace(text)))
	}
	switch into.Kind() {
	case reflect.Bool:
		word := strings.ToLower(text)
		yes := slices.Contains(trueWords, word)
		if !yes && !slices.Contains(falseWords, word) {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		into.SetBool(yes)
	case reflect.Int, reflect.Int64:
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil || number < 0 {
			return fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
		into.SetInt(number)
	default:
		into.SetString(text)
	}
	return nil
}
