package watch

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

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
			name := j.next()
			if j.peek() == "(" {
				v = j.call(name, v)
			} else {
				v = j.get(v, name)
			}
		case j.take("is"):
			j.take("not")
			test := j.next()
			if slices.Contains(pathTests, test) {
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
			v = j.call(name, v)
		default:
			return v
		}
	}
}

// call reads the arguments, if any, of a filter or a method, and applies it.
func (j *jinja) call(name string, v value) value {
	if !j.take("(") {
		return j.filter(name, v, nil, nil)
	}
	args, named := j.arguments(")")
	return j.filter(name, v, args, named)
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
	token := j.next()
	switch {
	case token == "":
		return nil
	case len(token) > 1 && (token[0] == '"' || token[0] == '\''):
		// Lookups render their terms once more.
		return j.render(&node{Text: token[1 : len(token)-1], Span: ansiblefile.Span{File: j.place.file, Line: j.place.line}}, j.in)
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
		entries = append(entries, keyed(keys, j.expression(), place{})...)
		j.take(",")
	}
	return mapOf(entries...)
}
