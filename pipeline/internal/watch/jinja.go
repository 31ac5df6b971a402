package watch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// piece is plain text, or the tokens of a {{ value }} or a {% statement %}.
type piece struct {
	text      string
	tokens    []string
	statement bool
	line      int // within the text, from 0
}

var (
	jinjaTag   = regexp.MustCompile(`(?s)\{#.*?#\}|\{\{(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.)*?\}\}+|\{%.*?%\}`)
	jinjaToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|[=!<>]=|\S`)

	jinjaFile git.Extractor[[]piece] = func(_ string, content []byte) []piece { return splitJinja(string(content)) }
)

func splitJinja(source string) (pieces []piece) {
	done, line := 0, 0
	for _, at := range jinjaTag.FindAllStringIndex(source, -1) {
		before, tag := source[done:at[0]], source[at[0]:at[1]]
		if tag[2] == '-' {
			before = strings.TrimRight(before, " \t\n")
		}
		line += strings.Count(source[done:at[0]], "\n")
		if before != "" {
			pieces = append(pieces, piece{text: before})
		}
		if tokens := jinjaToken.FindAllString(strings.Trim(tag[2:len(tag)-2], "-+"), -1); tag[1] != '#' && len(tokens) > 0 {
			pieces = append(pieces, piece{tokens: tokens, statement: tag[1] == '%', line: line})
		}
		line += strings.Count(tag, "\n")
		done = at[1]
		if tag[len(tag)-3] == '-' {
			done = len(source) - len(strings.TrimLeft(source[done:], " \t\n"))
		}
	}
	if done < len(source) {
		pieces = append(pieces, piece{text: source[done:]})
	}
	return pieces
}

// render is all that a text of a playbook may become.
func (a *ansible) render(n *node, in context) value {
	if !strings.Contains(n.text, "{{") && !strings.Contains(n.text, "{%") {
		return text(n.text)
	}
	if _, ok := a.pieces[n.text]; !ok {
		a.pieces[n.text] = splitJinja(n.text)
	}
	// Each open "if" or "for" has the text before it, and the arms that have ended.
	type branch struct{ before, arms []value }
	var open []branch
	var parts []value
	whole := func() value {
		// A tag that stands alone keeps its type.
		if filled := slices.DeleteFunc(slices.Clone(parts), isBlank); len(filled) == 1 {
			return filled[0]
		}
		return a.concat(parts...)
	}
	for _, p := range a.pieces[n.text] {
		if p.tokens == nil {
			parts = append(parts, text(p.text))
			continue
		}
		v := a.tag(p, &in, n.place)
		last := len(open) - 1
		switch word := p.tokens[0]; {
		case !p.statement:
			parts = append(parts, v)
		case word == "if" || word == "for":
			open = append(open, branch{before: parts, arms: []value{text("")}})
			parts = nil
		case last >= 0 && (word == "elif" || word == "else"):
			if word == "else" {
				open[last].arms[0] = nil // one of the arms is taken
			}
			open[last].arms = append(open[last].arms, whole())
			parts = nil
		case last >= 0 && (word == "endif" || word == "endfor"):
			arms := a.union(append(open[last].arms, whole())...)
			parts = slices.Concat(open[last].before, []value{arms})
			open = open[:last]
		}
	}
	return whole()
}

func isBlank(v value) bool {
	return len(v) == 1 && v[0].collection == nil && strings.TrimSpace(v[0].text) == ""
}

// readTemplate follows the lookups and includes of a template.
func (a *ansible) readTemplate(name string, in context) {
	e, ok := a.file(name)
	if !ok || e.Size > maxCodeSize || a.rendering[name] || !a.descend() {
		return
	}
	defer a.ascend()
	a.rendering[name] = true
	defer delete(a.rendering, name)
	in.dir = path.Dir(name)
	for _, p := range extract(a.resolver, &jinjaFile, e) {
		if p.tokens != nil {
			a.tag(p, &in, place{file: name, line: 1})
		}
	}
}

// tag evaluates one tag. A statement may bind names in the context.
func (a *ansible) tag(p piece, in *context, start place) value {
	start.line += p.line
	j := &jinja{ansible: a, tokens: p.tokens, in: *in, place: start}
	if !p.statement {
		return j.rest()
	}
	switch word := j.next(); word {
	case "include", "import", "from", "extends":
		a.read(asTemplate, a.flatten(j.expression()), *in, byAnsible(word, start))
	case "set", "for":
		var names []string
		for len(j.tokens) > 0 && !j.take("=") && !j.take("in") {
			names = append(names, j.next())
		}
		v := j.filtered()
		if word == "set" {
			j.tokens = p.tokens[min(len(names)+2, len(p.tokens)):]
			v = j.expression()
		} else {
			v = a.loopItems(v)
		}
		if len(names) > 1 {
			v = a.items(v)
		}
		for _, name := range names {
			earlier, _ := in.scope.find(name)
			in.scope = in.scope.with(name, a.union(earlier, v))
		}
	}
	j.rest()
	return nil
}

// loopItems is what a for statement yields: the items of a list, or the keys of a map.
func (a *ansible) loopItems(v value) value {
	var found []value
	for _, o := range v {
		for _, e := range a.entries(value{o}) {
			if o.isList() {
				found = append(found, e.value)
			} else {
				found = append(found, text(e.key))
			}
		}
	}
	return a.union(found...)
}

// jinja evaluates the tokens of a tag as it reads them. It takes any input, and what it cannot read is unknown.
type jinja struct {
	*ansible
	tokens []string
	in     context
	place  place
}

func (j *jinja) peek() string {
	if len(j.tokens) == 0 {
		return ""
	}
	return j.tokens[0]
}

func (j *jinja) next() string {
	token := j.peek()
	j.tokens = j.tokens[min(1, len(j.tokens)):]
	return token
}

func (j *jinja) take(token string) bool {
	if j.peek() != token {
		return false
	}
	j.next()
	return true
}

// rest evaluates all the tokens that are left.
func (j *jinja) rest() value {
	v := j.expression()
	for len(j.tokens) > 0 {
		v = j.derived(j.union(v, j.expression()), someText)
	}
	return v
}

var pathTests = []string{"exists", "file", "directory", "link", "is_file", "is_dir", "link_exists"}

func (j *jinja) expression() value {
	if !j.descend() {
		j.tokens = nil
		return unknown
	}
	defer j.ascend()
	v := j.sum()
	for {
		switch j.peek() {
		case "if":
			j.next()
			j.expression()
			if j.take("else") {
				v = j.union(v, j.expression())
			}
		case "or", "and":
			j.next()
			v = j.union(v, j.sum())
		case "==", "!=", "<", ">", "<=", ">=", "in", "not", "-", "*", "/":
			j.next()
			j.sum()
			v = unknownName
		default:
			return v
		}
	}
}

func (j *jinja) sum() value {
	v := j.filtered()
	for {
		switch {
		case j.take("~"):
			v = j.concat(v, j.filtered())
		case j.take("+"):
			other := j.filtered()
			sum := anyOf(j.items(j.union(v, other)))
			if len(v.texts()) > 0 && len(other.texts()) > 0 {
				sum = j.union(j.concat(v, other), sum)
			}
			v = sum
		case j.take("%"):
			v = j.format(v, j.flatten(j.filtered()))
		default:
			return v
		}
	}
}

// filtered reads a value with its attributes, indexes, methods and filters.
func (j *jinja) filtered() value {
	v := j.primary()
	for {
		switch {
		case j.take("["):
			keys, _ := j.arguments("]")
			if len(keys) == 1 && !strings.HasPrefix(keys[0].keys()[0], "-") {
				v = j.get(v, keys[0].keys()...)
			} else { // a slice
				v = j.union(anyOf(j.items(v)), j.mapTexts(v, func(s string) string { return j.derived(text(s), someName)[0].text }))
			}
		case j.take("."):
			if name := j.next(); j.take("(") {
				args, named := j.arguments(")")
				v = j.filter(name, v, args, named)
			} else {
				v = j.get(v, name)
			}
		case j.take("is"):
			j.take("not")
			if test := j.next(); slices.Contains(pathTests, test) {
				j.mentionAll(v, j.in, byAnsible("the "+test+" test", j.place), inValue)
			}
			if j.take("(") {
				j.arguments(")")
			}
			v = unknownName
		case j.take("|"):
			name := j.next()
			for j.take(".") {
				name = j.next()
			}
			var args []value
			var named value
			if j.take("(") {
				args, named = j.arguments(")")
			}
			v = j.filter(name, v, args, named)
		default:
			return v
		}
	}
}

// arguments reads up to a closing bracket. Those written name=value come as a map.
func (j *jinja) arguments(closing string) (args []value, named value) {
	var entries []entry
	for len(j.tokens) > 0 && !j.take(closing) {
		switch {
		case j.take(","):
		case j.take(":"):
			args = append(args, nil, nil)
		case len(j.tokens) > 1 && j.tokens[1] == "=":
			name := j.next()
			j.next()
			entries = append(entries, entry{key: name, value: j.expression()})
		default:
			args = append(args, j.expression())
		}
	}
	return args, mapOf(entries...)
}

func (j *jinja) primary() value {
	for j.take("not") || j.take("-") {
		j.spend(1)
	}
	switch token := j.next(); {
	case token == "":
		return nil
	case len(token) > 1 && (token[0] == '"' || token[0] == '\''):
		// Lookups render their terms once more.
		return j.render(&node{text: token[1 : len(token)-1], place: j.place}, j.in)
	case token == "(":
		items, _ := j.arguments(")")
		if len(items) == 1 {
			return items[0]
		}
		return listOf(items...)
	case token == "[":
		items, _ := j.arguments("]")
		return listOf(items...)
	case token == "{":
		return j.dictionary()
	case token[0] >= '0' && token[0] <= '9':
		return unknownName
	case j.take("("):
		args, named := j.arguments(")")
		if len(args) > 0 && (token == "lookup" || token == "query" || token == "q") {
			var results []value
			for _, plugin := range args[0].texts() {
				results = append(results, j.lookup(plugin, j.union(args[1:]...), named, j.in, j.place))
			}
			return j.union(results...)
		}
		return j.union(named, j.derived(j.union(args...), someName))
	default:
		return j.variable(token, j.in)
	}
}

func (j *jinja) dictionary() value {
	var entries []entry
	for len(j.tokens) > 0 && !j.take("}") {
		keys := j.expression()
		j.take(":")
		v := j.expression()
		j.take(",")
		for _, key := range keys.keys() {
			entries = append(entries, entry{key: key, value: v})
		}
	}
	return mapOf(entries...)
}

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
		return j.union(v, j.union(args[:min(1, len(args))]...))
	case "ternary":
		return all
	case "get":
		return j.union(j.get(v, j.union(args[:min(1, len(args))]...).keys()...), j.union(args[min(1, len(args)):]...))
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
	input := j.union(v, all)
	for _, s := range j.leaves(input).texts() {
		if strings.Contains(s, someText) {
			return j.derived(input, someText)
		}
	}
	return j.derived(input, someName)
}

// pairs is a map as a list of items, each with a key and a value.
func (a *ansible) pairs(v value) value {
	var items []value
	for _, e := range a.entries(v) {
		items = append(items, mapOf(entry{key: "key", value: text(e.key)}, entry{key: "value", value: e.value}))
	}
	return anyOf(a.union(items...))
}
