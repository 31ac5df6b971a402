package risk

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// entry is a resource's change, cut down to the attributes that its chapter reads. Most are put together for no rule.
type entry struct {
	resource string // its type
	address  string
	kind     policy.Kind
	names    []string

	old, planned, unknown     []string // the JSON of each of names
	wasSensitive, isSensitive []string
	assembled                 struct{ before, after value }
}

func (c *chapter) read(address string, kind policy.Kind, resource Resource) *entry {
	return &entry{
		resource: resource.Type, address: address, kind: kind, names: c.attributes,
		old: pick(resource.Before, c.attributes), planned: pick(resource.After, c.attributes),
		unknown:      pickMarks(resource.AfterUnknown, c.attributes),
		wasSensitive: pickMarks(resource.BeforeSensitive, c.attributes), isSensitive: pickMarks(resource.AfterSensitive, c.attributes),
	}
}

// pickMarks is nil for marks that have no true in them, as most have not.
func pickMarks(marks string, names []string) []string {
	if !strings.Contains(marks, "true") {
		return nil
	}
	return pick(marks, names)
}

// touches reports whether anything that f reads is different, or might be.
func (e *entry) touches(f *form) bool {
	return e.kind == policy.Create || f.readsMarked(e.unknown) ||
		slices.ContainsFunc(f.reads, func(i int) bool { return e.old[i] != e.planned[i] })
}

func (e *entry) before() value {
	if e.assembled.before.json == "" {
		e.assembled.before = value{json: assemble(e.names, e.old)}
	}
	return e.assembled.before
}

func (e *entry) after() value {
	if e.assembled.after.json == "" {
		e.assembled.after = value{json: assemble(e.names, e.planned), marks: assemble(e.names, e.unknown)}
	}
	return e.assembled.after
}

func (e *entry) was(f *form) object  { return object{form: f, top: e.before(), sensitive: e.hides(f)} }
func (e *entry) will(f *form) object { return object{form: f, top: e.after(), sensitive: e.hides(f)} }

func (e *entry) hides(f *form) bool {
	return f.readsMarked(e.wasSensitive) || f.readsMarked(e.isSensitive)
}

func (f *form) readsMarked(marks []string) bool {
	return marks != nil && slices.ContainsFunc(f.reads, func(i int) bool { return marked(marks[i]) })
}

// sameAs reports whether f cannot tell e from a change that has nothing unknown.
func (e *entry) sameAs(other *entry, f *form) bool {
	return e.kind == other.kind && e.unknown == nil && e.hides(f) == other.hides(f) &&
		!slices.ContainsFunc(f.reads, func(i int) bool { return e.old[i] != other.old[i] || e.planned[i] != other.planned[i] })
}

// named reports whether the object had one of the identifiers, which a chapter reads first.
func (e *entry) named() bool {
	return slices.ContainsFunc(e.old[:len(identifiers)], func(attribute string) bool { return attribute != "" })
}
