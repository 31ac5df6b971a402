package risk

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// unset is how a rule's values name an attribute that has none.
const unset = "unset"

// value is part of an object, as JSON that is read only where a rule looks, with its marks of what is unknown.
type value struct {
	json  string
	marks string
}

func (v value) unknown() bool { return v.marks == "true" }

func (v value) isObject() bool { return strings.HasPrefix(v.json, "{") }

// text is a string's content, and anything else as JSON has it.
func (v value) text() string {
	if strings.HasPrefix(v.json, `"`) {
		return gjson.Parse(v.json).Str
	}
	return v.json
}

// at returns all that a dotted path leads to. It goes through every element of a list, and into a string that holds JSON.
// It leaves out what is null or empty, and stops at what is unknown.
func (v value) at(path string) []value { return v.collect(path, nil) }

func (v value) collect(path string, found []value) []value {
	switch {
	case v.unknown():
		return append(found, v)
	case v.json == "" || v.json == "null" || v.json == `""`:
		return found
	case v.json[0] == '[':
		marks := gjson.Parse(v.marks).Array()
		for i, element := range gjson.Parse(v.json).Array() {
			inner := value{json: element.Raw}
			if i < len(marks) {
				inner.marks = marks[i].Raw
			}
			found = inner.collect(path, found)
		}
		return found
	case path == "":
		return append(found, v)
	case v.json[0] == '"':
		return value{json: gjson.Parse(v.text()).Raw}.collect(path, found)
	}
	name, rest, _ := strings.Cut(path, ".")
	return v.field(name).collect(rest, found)
}

// field is one attribute of an object, whole even if it is a list.
func (v value) field(name string) value {
	name = gjson.Escape(name)
	return value{json: gjson.Get(v.json, name).Raw, marks: gjson.Get(v.marks, name).Raw}
}

// texts returns the known ones of values.
func texts(values []value) (known []string) {
	for _, v := range values {
		if !v.unknown() {
			known = append(known, v.text())
		}
	}
	return known
}

func anyUnknown(values []value) bool { return slices.ContainsFunc(values, value.unknown) }

// pick returns the JSON of some of an object's attributes, in their order. A mark on the whole object goes for each.
func pick(object string, names []string) []string {
	picked := make([]string, len(names))
	whole := gjson.Parse(object)
	if whole.Type == gjson.True {
		return slices.Repeat([]string{"true"}, len(names))
	}
	whole.ForEach(func(key, attribute gjson.Result) bool {
		if i := slices.Index(names, key.Str); i >= 0 {
			picked[i] = attribute.Raw
		}
		return true
	})
	return picked
}

// assemble makes an object of what was picked. It shares no memory with the whole, so it is cheap to keep.
func assemble(names, picked []string) string {
	object := append(make([]byte, 0, 256), '{')
	for i, attribute := range picked {
		if attribute == "" {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(gjson.AppendJSONString(object, names[i]), ':')
		object = append(object, attribute...)
	}
	return string(append(object, '}'))
}

// marked reports whether a tree of marks has a true in it.
func marked(marks string) bool {
	if !strings.Contains(marks, "true") {
		return false
	}
	tree := gjson.Parse(marks)
	found := tree.Type == gjson.True
	if tree.Type == gjson.JSON {
		tree.ForEach(func(_, inner gjson.Result) bool {
			found = marked(inner.Raw)
			return !found
		})
	}
	return found
}
