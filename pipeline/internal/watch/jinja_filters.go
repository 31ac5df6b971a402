package watch

import (
	"regexp"
	"strings"
)

var placeholder = regexp.MustCompile(`%[sd]|\{\w*\}`)

// format fills each placeholder with any of the arguments.
func (j *jinja) format(templates, args value) value {
	var results []value
	for _, template := range templates.texts() {
		var parts []value
		for _, part := range placeholder.Split(template, -1) {
			parts = append(parts, args, text(part))
		}
		results = append(results, j.concat(parts[min(1, len(parts)):]...))
	}
	return j.union(results...)
}

// filter applies a filter or a method.
func (j *jinja) filter(name string, v value, args []value, named value) value {
	all := j.union(args...)
	switch name {
	case "default", "d":
		return j.union(v, nth(args, 0))
	case "ternary":
		return all
	case "get":
		return j.union(j.get(v, nth(args, 0).keys()...), j.union(args[min(1, len(args)):]...))
	case "mandatory", "string", "expanduser", "quote", "safe", "normpath", "list", "indent":
		return v
	case "trim", "strip":
		return j.mapTexts(v, strings.TrimSpace)
	case "lower":
		return j.mapTexts(v, strings.ToLower)
	case "upper":
		return j.mapTexts(v, strings.ToUpper)
	case "dirname":
		return j.mapTexts(v, dirName)
	case "basename":
		return j.mapTexts(v, baseName)
	case "realpath":
		return j.mapTexts(v, func(name string) string { return absolute(j.in.playbookDir, name) })
	case "path_join":
		return j.join(v, text("/"))
	case "join":
		return j.union(j.join(v, j.union(all, text(""))), j.join(all, v)) // the filter, or the method
	case "format":
		return j.format(v, j.union(all, j.items(named)))
	case "first", "last", "random", "min", "max":
		return j.items(v)
	case "select", "reject", "selectattr", "rejectattr", "unique", "sort", "reverse", "values", "difference", "intersect":
		return anyOf(j.items(v))
	case "union":
		return anyOf(j.items(j.union(v, all)))
	case "flatten":
		return anyOf(j.flatten(v))
	case "combine":
		return looseMap(j.entries(j.flatten(j.union(v, all)))...)
	case "dict2items", "items", "dictsort":
		return j.pairs(v)
	case "from_yaml", "from_json":
		return j.decode(v)
	case "map":
		if attribute := j.get(named, "attribute"); len(attribute) > 0 {
			return anyOf(j.get(j.items(v), attribute.keys()...))
		}
		if len(args) > 0 {
			return anyOf(j.filter(args[0].keys()[0], j.items(v), args[1:], named))
		}
	case "fileglob":
		return j.lookup(name, v, nil, j.in, j.place)
	case "bool", "int", "float", "length", "count", "hash", "checksum", "password_hash", "b64encode":
		return unknownName
	}
	return j.transformed(j.union(v, all))
}

// pairs is a map as a list of items, each with a key and a value.
func (a *ansible) pairs(v value) value {
	var items []value
	for _, e := range a.entries(v) {
		items = append(items, mapOf(entry{key: "key", value: text(e.key)}, entry{key: "value", value: e.value}))
	}
	return anyOf(a.union(items...))
}
