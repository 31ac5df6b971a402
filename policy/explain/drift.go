package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/policy"
)

func (e *explainer) markUndoneDrift() {
	for _, o := range e.current(policy.Create, policy.Update, policy.Replace) {
		if drift := e.drift[o.Address]; drift != nil {
			o.UndoesDrift = o.undoes(drift)
		}
	}
}

func (o *object) undoes(drift *values) bool {
	found := parse(drift.After)
	if o.Kind() == policy.Create {
		return found == nil
	}
	// A replacement resets every attribute, and providers fill in many by themselves.
	edited := o.Attributes
	if o.Kind() == policy.Replace {
		edited = o.ForcedBy
	}
	applied := parse(drift.Before)
	planned := parse(o.After)
	unknown := parse(o.AfterUnknown)
	// When default_tags change, AWS's provider reads the old ones back as the resource's own, though nobody touched them.
	tagsUntouched := applied["tags_all"] != nil && same(applied["tags_all"], found["tags_all"])
	return slices.ContainsFunc(edited, func(name string) bool {
		if name == "tags" && tagsUntouched {
			return false
		}
		return blank(unknown[name]) && putsBack(applied[name], found[name], planned[name])
	})
}

// putsBack reports whether planned takes back any of the difference between what was applied and what was found.
func putsBack(applied, found, planned any) bool {
	if same(applied, found) || same(found, planned) {
		return false
	}
	if same(applied, planned) {
		return true
	}
	if foundList, isList := found.([]any); isList {
		appliedList, _ := applied.([]any)
		plannedList, _ := planned.([]any)
		return putsBackElements(appliedList, foundList, plannedList)
	}
	appliedFields := fieldsOf(applied)
	foundFields := fieldsOf(found)
	plannedFields := fieldsOf(planned)
	names := slices.AppendSeq(slices.Collect(maps.Keys(appliedFields)), maps.Keys(foundFields))
	return slices.ContainsFunc(names, func(name string) bool {
		return putsBack(appliedFields[name], foundFields[name], plannedFields[name])
	})
}

// putsBackElements looks into a single block, and takes any other list for a set.
func putsBackElements(applied, found, planned []any) bool {
	if len(applied) == 1 && len(found) == 1 && len(planned) == 1 {
		return putsBack(applied[0], found[0], planned[0])
	}
	inApplied := members(applied)
	inFound := members(found)
	inPlanned := members(planned)
	for member := range members(slices.Concat(applied, found)) {
		if inApplied[member] != inFound[member] && inApplied[member] == inPlanned[member] {
			return true
		}
	}
	return false
}

func members(list []any) map[string]bool {
	set := map[string]bool{}
	for _, element := range list {
		set[fmt.Sprint(leaves("", element))] = true
	}
	return set
}

// fieldsOf opens a block, a map or a JSON document.
func fieldsOf(value any) attributes {
	if text, isText := value.(string); isText {
		return parse([]byte(text))
	}
	fields, _ := value.(attributes)
	return fields
}
