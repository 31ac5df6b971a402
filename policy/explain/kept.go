package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/policy"
)

// addKept notes the arguments that the code has stopped setting, and whose values stay.
func (e *explainer) addKept(entry resourceChange, resource string) {
	now, known := e.code.Arguments[resource]
	if !known {
		return
	}
	settled := e.code.SettledArguments[policy.ResourceOf(cmp.Or(entry.PreviousAddress, entry.Address))]
	for _, argument := range settled {
		block, _, nested := strings.Cut(argument, ".")
		if slices.Contains(now, argument) || nested && !slices.Contains(now, block) { // then the block is named instead
			continue
		}
		value := at(parse(entry.Change.Before), argument)
		stays := same(value, at(parse(entry.Change.After), argument)) && blank(at(parse(entry.Change.AfterUnknown), argument))
		if !stays || blank(value) && value != false || !e.code.Computed(entry.Type, argument) {
			continue
		}
		kept := policy.KeptValue{Address: entry.Address, Attribute: argument}
		if marks := entry.Change.BeforeSensitive; string(marks) != "true" && blank(at(parse(marks), argument)) {
			kept.Value = spell(value)
		}
		e.plan.Kept = append(e.plan.Kept, kept)
	}
}

// spell writes a string, a number, a boolean or a list of those. It is empty for blocks and maps, which would not fit a line.
func spell(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case attributes:
		return ""
	case []any:
		var elements []string
		for _, element := range value {
			elements = append(elements, spell(element))
		}
		if slices.Contains(elements, "") {
			return ""
		}
		return strings.Join(elements, ", ")
	default:
		text, _ := json.Marshal(value) // it came from JSON
		return string(text)
	}
}
