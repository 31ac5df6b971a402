package explain

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// values are the two sides of a change. They stay text until one is needed, since they are nearly all of a plan.
type values struct {
	Before          jsontext.Value `json:"before"`
	After           jsontext.Value `json:"after"`
	AfterUnknown    jsontext.Value `json:"after_unknown"`
	BeforeSensitive jsontext.Value `json:"before_sensitive"`
}

// attributes are an object's values, or marks in their shape.
type attributes = map[string]any

// parse is nil for whatever is not an object.
func parse(text []byte) (fields attributes) {
	_ = json.Unmarshal(text, &fields, lenient)
	return fields
}

// at follows a path such as "root_block_device.volume_size", through blocks that are there just once.
// A mark that covers a whole block is also the mark of all that is in it.
func at(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		if blocks, ok := value.([]any); ok && len(blocks) == 1 {
			value = blocks[0]
		}
		if value == true {
			return true
		}
		fields, _ := value.(attributes)
		value = fields[name]
	}
	return value
}

// leaf is a string, a number or true, with its place.
type leaf struct {
	path  string
	value any
}

// leaves flattens a value, and any JSON document in it. It leaves out what providers write for nothing: null, "" and false.
func leaves(path string, value any) (all []leaf) {
	switch value := value.(type) {
	case attributes:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			all = append(all, leaves(strings.TrimPrefix(path+"."+name, "."), value[name])...)
		}
	case []any:
		for i, element := range value {
			all = append(all, leaves(path+"."+strconv.Itoa(i), element)...)
		}
	case nil:
	default:
		if text, _ := value.(string); strings.HasPrefix(text, "{") {
			if document := parse([]byte(text)); document != nil {
				return leaves(path, document)
			}
		}
		if value != "" && value != false {
			all = append(all, leaf{path, value})
		}
	}
	return all
}

// attribute is the top-level name that a leaf is under.
func (l leaf) attribute() string {
	name, _, _ := strings.Cut(l.path, ".")
	return name
}

// texts are the strings in a value.
func texts(value any) (all []string) {
	for _, l := range leaves("", value) {
		if text, ok := l.value.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

// blank reports whether a value says nothing, or a tree of marks marks nothing.
func blank(value any) bool { return len(leaves("", value)) == 0 }

// same takes all the ways of saying nothing for one.
func same(a, b any) bool { return slices.Equal(leaves("", a), leaves("", b)) }
