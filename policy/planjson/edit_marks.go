package planjson

import (
	"encoding/json"
	"strings"
)

// unknownValue stands for what is known only after the apply.
type unknownValue struct{}

// concealed is a sensitive value. It can be compared, and is never shown.
type concealed struct{ Value any }

// markUnknown puts an unknownValue wherever the marks have a true.
func markUnknown(value, marks any) any {
	switch marks := marks.(type) {
	case bool:
		if marks {
			return unknownValue{}
		}
	case []any:
		elements, _ := value.([]any)
		for i := range min(len(elements), len(marks)) {
			elements[i] = markUnknown(elements[i], marks[i])
		}
	case map[string]any:
		if fields, isObject := value.(map[string]any); isObject {
			for name, mark := range marks {
				if anyMark(mark) {
					fields[name] = markUnknown(fields[name], mark)
				}
			}
		}
	}
	return value
}

// conceal wraps what the marks cover. They may be the other side's, so a mark on one element of a list covers
// the same part of every element, and a value of another shape is covered whole.
func conceal(value, marks any) any {
	if _, done := value.(concealed); done || isEmpty(value) || value == (unknownValue{}) || !anyMark(marks) {
		return value
	}
	fields, isObject := value.(map[string]any)
	elements, isList := value.([]any)
	switch marks := marks.(type) {
	case map[string]any:
		if isObject {
			for name, field := range fields {
				fields[name] = conceal(field, marks[name])
			}
			return fields
		}
	case []any:
		if isList {
			for _, mark := range marks {
				for i := 0; i < len(elements) && anyMark(mark); i++ {
					elements[i] = conceal(elements[i], mark)
				}
			}
			return elements
		}
	}
	return concealed{value}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	default:
		return value == nil
	}
}

func isZero(value any) bool { return isEmpty(value) || value == false || value == json.Number("0") }

// decodeDocuments opens strings that hold JSON, provided that neither is some other text.
func decodeDocuments(before, after any) (any, any) {
	old, wasDocument := document(before)
	now, isDocument := document(after)
	if (wasDocument || isEmpty(before)) && (isDocument || isEmpty(after)) {
		return old, now
	}
	return before, after
}

func document(value any) (any, bool) {
	text, _ := value.(string)
	if strings.IndexAny(strings.TrimSpace(text), "{[") != 0 || !json.Valid([]byte(text)) {
		return value, false
	}
	return parseValue([]byte(text)), true
}
