package planjson

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// maxEdits bounds what is kept of one change. The plan's text has the rest.
const maxEdits = 40

// difference is the attributes in which an object differs before and after. It waits for the end of the plan,
// since any later entry may show that one of its values is a secret.
type difference struct {
	change        int // its place in the plan
	before, after map[string]any
}

// difference conceals on both sides what either marks sensitive.
func (change *planChange) difference(index int, c policy.Change) difference {
	side := func(text rawValue, unknown any) map[string]any {
		value := markUnknown(parseValue(text), unknown)
		value = conceal(conceal(value, parseValue(change.BeforeSensitive)), parseValue(change.AfterSensitive))
		fields, _ := value.(map[string]any)
		return fields
	}
	before := side(change.Before, nil)
	after := side(change.After, parseValue(change.AfterUnknown))
	keepDefaultTags(before, after)
	d := difference{change: index, before: map[string]any{}, after: map[string]any{}}
	for _, name := range c.Attributes {
		// Of a new object, much is unset or unknown merely because it is new.
		unsettled := after[name] == unknownValue{} || after[name] == nil && isZero(before[name])
		if !c.Destructive() || !unsettled || slices.Contains(c.ForcedBy, name) {
			d.before[name] = before[name]
			d.after[name] = after[name]
		}
	}
	return d
}

// keepDefaultTags shows a tag that leaves `tags` as taking the value that it has in `tags_all`, since it is not removed.
// AWS's provider plans that for every resource when a value in default_tags changes.
func keepDefaultTags(before, after map[string]any) {
	old, _ := before["tags"].(map[string]any)
	own, isMap := after["tags"].(map[string]any)
	all, _ := after["tags_all"].(map[string]any)
	if len(all) == 0 || !isMap && after["tags"] != nil {
		return
	}
	shown := map[string]any{}
	for key := range old {
		shown[key] = all[key]
	}
	maps.Copy(shown, own)
	after["tags"] = shown
}

// editor turns differences into edits that people can read.
type editor struct {
	mask  func(text string) string
	edits []policy.Edit
}

func (d difference) edits(mask func(string) string) []policy.Edit {
	e := &editor{mask: mask}
	for _, name := range slices.Sorted(maps.Keys(d.after)) {
		found := len(e.edits)
		e.compare(place{path: name, name: name}, d.before[name], d.after[name])
		e.edits = e.edits[:min(len(e.edits), max(found+1, maxEdits))] // each attribute keeps a word
	}
	return e.edits
}

// place is where a value is. Its name says how it is masked.
type place struct{ path, name string }

func (at place) field(name string) place { return place{path: at.path + "." + name, name: name} }

func (e *editor) add(at place, edit policy.Edit) {
	edit.Path = cutEnd(e.mask(at.path), maxPath)
	e.edits = append(e.edits, edit)
}

func (e *editor) compare(at place, before, after any) {
	if sameValue(before, after) {
		return
	}
	before, after = decodeDocuments(before, after)
	switch {
	case after == unknownValue{}:
		e.add(at, policy.Edit{Unknown: true, WasUnset: isEmpty(before)})
	case isPolicy(before) || isPolicy(after):
		e.addSets(at, e.statementLines(before, after))
	case bothAre[map[string]any](before, after):
		e.compareFields(at, before, after)
	case bothAre[[]any](before, after):
		e.compareLists(at, before, after)
	case isLongText(before) || isLongText(after):
		e.compareTexts(at, before, after)
	default:
		old, now := cutToDifference(e.words(at.name, before), e.words(at.name, after))
		e.add(at, policy.Edit{Before: old, After: now})
	}
}

// bothAre takes an absent value for an empty one of the other's type.
func bothAre[T any](before, after any) bool {
	_, wasOne := before.(T)
	_, isOne := after.(T)
	return (wasOne || isEmpty(before)) && (isOne || isEmpty(after))
}

func (e *editor) compareFields(at place, before, after any) {
	old, _ := before.(map[string]any)
	now, _ := after.(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		field := at.field(name)
		if strings.EqualFold(name, "value") { // of a pair, whose name says what it is
			field.name = at.name
		}
		e.compare(field, old[name], now[name])
	}
}

// compareLists pairs the blocks that are plainly the same one, and takes the rest for a set.
func (e *editor) compareLists(at place, before, after any) {
	old, _ := before.([]any)
	now, _ := after.([]any)
	if len(old) == 1 && len(now) == 1 && isBlock(old[0]) && isBlock(now[0]) && identity(old[0]) == identity(now[0]) {
		e.compareFields(at.element(identity(now[0])), old[0], now[0])
		return
	}
	oldByName := byIdentity(old)
	nowByName := byIdentity(now)
	paired := func(element any) bool {
		return oldByName[identity(element)] != nil && nowByName[identity(element)] != nil
	}
	for _, element := range now {
		if name := identity(element); paired(element) {
			e.compareFields(at.element(name), oldByName[name], element)
		}
	}
	lines := func(elements []any) (all []line) {
		for _, element := range elements {
			if !paired(element) {
				all = append(all, e.elementLines(at.name, element)...)
			}
		}
		return all
	}
	e.addSets(at, subtract(lines(old), lines(now)))
}

func (at place) element(name string) place {
	if name == "" {
		return at
	}
	return place{path: at.path + "[" + name + "]", name: name}
}

func isBlock(value any) bool {
	fields, isObject := value.(map[string]any)
	return isObject && !isNetworkRule(fields)
}

// identity is what a block calls itself, if anything.
func identity(element any) string {
	fields, _ := element.(map[string]any)
	for _, key := range []string{"name", "Name", "id", "key", "Key", "device_name"} {
		if name, _ := fields[key].(string); name != "" {
			return name
		}
	}
	return ""
}

// byIdentity leaves out the names that several blocks have.
func byIdentity(elements []any) map[string]any {
	named := map[string]any{}
	for _, element := range elements {
		name := identity(element)
		if _, repeated := named[name]; repeated || name == "" {
			element = nil
		}
		named[name] = element
	}
	return named
}

// compareTexts masks each text whole, as a private key is known only by its first line.
func (e *editor) compareTexts(at place, before, after any) {
	lines := func(value any) (all []line) {
		for text := range strings.Lines(e.maskedText(at.name, value)) {
			if text = strings.TrimSpace(text); text != "" {
				all = append(all, line{key: text, words: text})
			}
		}
		return all
	}
	changed := subtract(lines(before), lines(after))
	if len(changed.added)+len(changed.removed) == 0 && e.maskedText(at.name, before) == e.maskedText(at.name, after) {
		e.add(at, policy.Edit{Before: policy.Masked, After: policy.Masked})
	}
	e.addSets(at, changed)
}

// line is a member of a set. Its key tells it from another whose words are masked alike.
type line struct{ key, words string }

type setChange struct{ added, removed []string }

func subtract(before, after []line) setChange {
	only := func(these, those []line) (words []string) {
		seen := map[string]bool{}
		for _, l := range those {
			seen[l.key] = true
		}
		for _, l := range these {
			if !seen[l.key] {
				seen[l.key] = true
				words = append(words, l.words)
			}
		}
		return words
	}
	return setChange{added: only(after, before), removed: only(before, after)}
}

func (e *editor) addSets(at place, change setChange) {
	if len(change.added)+len(change.removed) > 0 {
		e.add(at, policy.Edit{Added: cutLines(change.added, change.removed), Removed: cutLines(change.removed, change.added)})
	}
}

// sameValue takes null and an empty value for the same, since providers swap them freely.
func sameValue(before, after any) bool {
	return reflect.DeepEqual(before, after) || isEmpty(before) && isEmpty(after)
}
