package watch

import (
	"slices"
	"strconv"
	"strings"
)

// Marks stand in a text for what only a run can tell.
const (
	top      = "\x01" // the absolute path of the workspace
	someName = "\x02" // one name, or a part of one
	someText = "\x03" // at the start of a path, any path; further on, something below the folder before it
	anyPath  = "\x04" // may climb out of any folder
	notYet   = "\x05" // a variable whose definition may still be found; until then it names nothing
	gaps     = someName + someText + anyPath + notYet
)

const (
	maxOptions  = 256
	maxTextSize = 2 * maxCodeSize
	// bytesPerWork is how much text costs as much as one expression.
	bytesPerWork = 64
)

// value is everything that an expression may be. Null has no option. Conditions are never decided: both arms count.
type value []option

// option is a text or, if it has a collection, that.
type option struct {
	text string
	*collection
}

// collection is a list or a map.
type collection struct {
	entries []entry
	// loose says that entries may be absent, repeated or in another order.
	loose bool
	// set says that each text is its own key, though any index may pick it.
	set bool
	// lookup is set, in place of entries, for something whose parts are worked out on demand.
	lookup func(key string) value
}

// otherKeys is the key of an entry that stands for those which its map lacks.
const otherKeys = "\x06"

type entry struct {
	key   string // in a list, the index; it may have gaps
	value value
	place
}

var (
	unknown     = text(someText)
	unknownName = text(someName)
)

func text(s string) value { return value{{text: s}} }

func mapOf(entries ...entry) value { return value{{collection: &collection{entries: entries}}} }

func listOf(items ...value) value {
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{key: strconv.Itoa(i), value: item}
	}
	return mapOf(entries...)
}

// anyOf is a list of any length, each of whose items is one of v's options.
func anyOf(v value) value { return looseMap(entry{key: someName, value: v}) }

func looseMap(entries ...entry) value {
	return value{{collection: &collection{entries: entries, loose: true}}}
}

func onDemand(lookup func(key string) value) value {
	return value{{collection: &collection{lookup: lookup, loose: true}}}
}

func hasGap(s string) bool { return strings.ContainsAny(s, gaps) }

func (v value) texts() (texts []string) {
	for _, o := range v {
		if o.collection == nil {
			texts = append(texts, o.text)
		}
	}
	return texts
}

func (v value) withoutCollections() value {
	return slices.DeleteFunc(slices.Clone(v), func(o option) bool { return o.collection != nil })
}

func (v value) collections() value {
	return slices.DeleteFunc(slices.Clone(v), func(o option) bool { return o.collection == nil })
}

// nth is null past the end.
func nth(values []value, i int) value {
	if i < len(values) {
		return values[i]
	}
	return nil
}

// once works a value out a single time. While that goes on, it is the placeholder, as it may depend on itself.
func once[Key comparable](known map[Key]value, key Key, placeholder value, evaluate func() value) value {
	if _, ok := known[key]; !ok {
		known[key] = placeholder
		known[key] = evaluate()
	}
	return known[key]
}

// keys is texts for a value that picks an entry. Even if it seems to be null, it may pick any.
func (v value) keys() []string {
	if texts := v.texts(); len(texts) > 0 {
		return texts
	}
	return []string{someName}
}

// union is any of the values. Too many texts become one, with a gap where they differ.
func (r *resolver) union(values ...value) value {
	if len(values) == 1 && len(values[0]) <= 1 {
		return values[0]
	}
	var texts, collections value
	seen := map[option]bool{}
	for _, v := range values {
		for _, o := range v {
			switch {
			case !r.spend(1 + len(o.text)/bytesPerWork):
				return unknown
			case seen[o]:
			case o.collection == nil:
				texts = append(texts, o)
			default:
				collections = append(collections, o)
			}
			seen[o] = true
		}
	}
	if len(texts) > maxOptions {
		texts = text(blur(texts.texts()))
	}
	return append(texts, collections...)
}

func blur(texts []string) string {
	start := texts[0]
	for _, s := range texts {
		same := 0
		for same < len(start) && same < len(s) && start[same] == s[same] {
			same++
		}
		start = start[:same]
	}
	start = strings.TrimRight(start, ".")
	gap := someName
	for _, s := range texts {
		rest := s[len(start):]
		if climbs(rest) || strings.Contains(rest, top) {
			return start + anyPath
		}
		if strings.HasPrefix(rest, someText) {
			gap = someText
		}
	}
	return start + gap
}

// concat is each text of one part followed by each of the next.
func (r *resolver) concat(parts ...value) value {
	joined := text("")
	for _, part := range parts {
		var next value
		ends := part.keys()
		for _, start := range joined {
			for _, end := range ends {
				size := len(start.text) + len(end)
				if size > maxTextSize {
					r.spend(maxWork)
				}
				if !r.spend(1 + size/bytesPerWork/8) {
					return unknown
				}
				next = append(next, option{text: start.text + end})
			}
		}
		joined = r.union(next)
	}
	return joined
}

// entries returns the entries of all that v may be. What is unknown has one, which is unknown too.
func (r *resolver) entries(v value) []entry {
	var entries []entry
	for _, o := range v {
		switch {
		case o.collection == nil && strings.Contains(o.text, notYet):
			entries = append(entries, entry{key: notYet, value: text(notYet)})
		case o.collection == nil && o.text != "" && strings.Trim(o.text, gaps) == "":
			gap := r.transformed(value{o})
			entries = append(entries, entry{key: gap[0].text, value: gap})
		case o.collection == nil:
		case o.lookup != nil:
			entries = append(entries, entry{key: someName, value: o.lookup(someName)})
		case r.spend(len(o.entries)):
			entries = append(entries, o.entries...)
		}
	}
	return entries
}

// get is v's entry under any of the keys.
func (r *resolver) get(v value, keys ...string) value {
	var found []value
	for _, o := range v {
		for _, key := range keys {
			if o.collection != nil && o.lookup != nil {
				found = append(found, o.lookup(key))
				continue
			}
			entries := r.entries(value{o})
			for _, e := range entries {
				mayMatch := e.key == key || hasGap(e.key) || hasGap(key) || o.collection != nil && o.set
				if mayMatch || e.key == otherKeys && !slices.ContainsFunc(entries, func(e entry) bool { return e.key == key }) {
					found = append(found, e.value)
				}
			}
		}
	}
	return r.union(found...)
}

// items is any item of v.
func (r *resolver) items(v value) value { return r.get(v, someName) }

// leaves is any text in v, however deep.
func (r *resolver) leaves(v value) value {
	if !r.descend() {
		return unknown
	}
	defer r.ascend()
	var found []value
	for _, o := range v {
		if o.collection == nil {
			found = append(found, value{o})
			continue
		}
		for _, e := range r.entries(value{o}) {
			found = append(found, r.leaves(e.value))
		}
	}
	return r.union(found...)
}

// flatten is any item of v, or of a list in it. A text counts as its own item.
func (r *resolver) flatten(v value) value {
	if !r.descend() {
		return unknown
	}
	defer r.ascend()
	var found []value
	for _, o := range v {
		if o.isList() {
			found = append(found, r.flatten(r.items(value{o})))
		} else {
			found = append(found, value{o})
		}
	}
	return r.union(found...)
}

func (o option) isList() bool {
	if o.collection == nil || o.lookup != nil {
		return false
	}
	return o.set || len(o.entries) == 0 || o.entries[0].key == "0" || o.entries[0].key == someName
}

// derived is the result of something that is not followed: a gap, which may climb if what went in does.
func (r *resolver) derived(from value, gap string) value {
	for _, s := range r.leaves(from).texts() {
		if strings.Contains(s, notYet) {
			return text(notYet)
		}
		if escapes(s) && !strings.Contains(s, "\n") {
			return text(anyPath)
		}
	}
	return text(gap)
}

// transformed is derived for something that makes no folders out of a mere name.
func (r *resolver) transformed(from value) value {
	if r.holds(from, someText) {
		return r.derived(from, someText)
	}
	return r.derived(from, someName)
}

// holds reports whether any text in v has the mark.
func (r *resolver) holds(v value, mark string) bool {
	return slices.ContainsFunc(r.leaves(v), func(o option) bool { return strings.Contains(o.text, mark) })
}

func (r *resolver) mapTexts(v value, change func(string) string) value {
	var changed value
	for _, s := range v.texts() {
		changed = append(changed, option{text: change(s)})
	}
	return r.union(changed)
}

// join is the items of a list with a separator between them.
func (r *resolver) join(list, separator value) value {
	var joined []value
	for _, o := range list {
		if o.collection == nil || o.loose {
			item := r.items(value{o})
			joined = append(joined, item, r.concat(item, separator, r.derived(item, someText)))
			continue
		}
		var parts []value
		for _, e := range o.entries {
			parts = append(parts, separator, e.value)
		}
		joined = append(joined, r.concat(parts[min(1, len(parts)):]...))
	}
	return r.union(joined...)
}

// scope is the names that a loop, a block or a template binds. Nil binds none.
type scope struct {
	name  string
	value value
	outer *scope
}

func (s *scope) with(name string, v value) *scope { return &scope{name: name, value: v, outer: s} }

func (s *scope) find(name string) (value, bool) {
	for ; s != nil; s = s.outer {
		if s.name == name {
			return s.value, true
		}
	}
	return nil, false
}

func (v value) under(key string) value { return mapOf(entry{key: key, value: v}) }

func appendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

// keyed puts v under each key that keys may be.
func keyed(keys, v value, at place) (entries []entry) {
	for _, key := range keys.keys() {
		entries = append(entries, entry{key: key, value: v, place: at})
	}
	return entries
}
