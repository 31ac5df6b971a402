package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// node is a YAML value with aliases resolved. It keeps the line, for errors, and a scalar's text as it was typed,
// so that 1.10 and 0755 reach a tool unchanged.
type node struct {
	kind   kind
	line   int
	text   string
	items  []*node
	fields []field
}

type field struct {
	key   string
	line  int
	value *node
}

type kind string

const (
	nothing kind = "nothing"
	scalar  kind = "a single value"
	list    kind = "a list"
	mapping kind = "keys with values"
)

// mistake is something wrong in the file.
type mistake struct {
	line int
	text string
}

func (m *mistake) Error() string { return m.text }

func mistakeAt(line int, format string, args ...any) error {
	return &mistake{line: line, text: fmt.Sprintf(format, args...)}
}

// YAML reserves a leading @, which is how people write a login, and how @daily is spelled. So the parser is shown
// a character that Unicode sets aside for a program's own use, and everything else means what it did.
const atStandIn = "\ufdd0"

// The parser also miscounts lines that end in CR LF.
var forParser = strings.NewReplacer("@", atStandIn, "\r\n", "\n", "\r", "\n")

func asTyped(parsed string) string { return strings.ReplaceAll(parsed, atStandIn, "@") }

func parse(text string) (*node, error) {
	text = forParser.Replace(text)
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own message quotes the lines around, which may hold a secret.
		line := syntax.GetToken().Position.Line
		return nil, mistakeAt(line, "this is not valid YAML: %s%s", asTyped(syntax.GetMessage()), usualCause(text, line, syntax.GetMessage()))
	} else if err != nil {
		return nil, err
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		return nil, mistakeAt(1, "the file is empty: it needs data_dir, people and environments")
	case 1:
		return anchors{}.convert(documents[0].Body)
	default:
		return nil, mistakeAt(lineOf(documents[1].Body), "a second YAML document starts here: remove the --- above it")
	}
}

// usualCauses are the slips for which the parser's own words do not lead to the fix.
var usualCauses = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^ *\t|^[^#"']*\x{a0}`), "has a tab or a no-break space, where YAML wants plain spaces"},
	{regexp.MustCompile(`^[^#"']*: +\*[/ ]`), "has a value that starts with *, which needs quotes"},
	{regexp.MustCompile(`^[^#"'$]*[\[{][^"']*\$\{`), "has ${NAME} inside brackets or braces, where it needs quotes"},
}

// usualCause looks at the line before too, since the parser may notice only on the next.
func usualCause(text string, at int, complaint string) string {
	if strings.Contains(complaint, `"<<" already defined`) {
		return "; to merge several, write <<: [*one, *two]"
	}
	all := strings.Split(text, "\n")
	for line := min(at, len(all)); line >= max(at-1, 1); line-- {
		for _, cause := range usualCauses {
			if cause.sign.MatchString(all[line-1]) {
				return fmt.Sprintf("; line %d %s", line, cause.advice)
			}
		}
	}
	return ""
}

type anchors map[string]*node

func (a anchors) convert(source ast.Node) (*node, error) {
	n := &node{kind: scalar, line: lineOf(source), text: asTyped(source.GetToken().Value)}
	var err error
	switch source := source.(type) {
	case *ast.NullNode:
		n.kind = nothing
	case *ast.LiteralNode:
		n.text = asTyped(source.Value.Value)
	case *ast.AnchorNode:
		n, err = a.convert(source.Value)
		a[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if a[name] == nil {
			return nil, mistakeAt(n.line, "*%s refers to no anchor above; if it is a pattern, put it in quotes", asTyped(name))
		}
		n = a[name]
	case *ast.TagNode:
		if source.Start.Value == "!!str" {
			return a.convert(source.Value)
		}
		err = mistakeAt(n.line, "YAML reads a leading ! as a tag: put the value in quotes")
	case *ast.SequenceNode:
		n.kind = list
		n.items = make([]*node, len(source.Values))
		for i := 0; i < len(n.items) && err == nil; i++ {
			n.items[i], err = a.convert(source.Values[i])
		}
	case *ast.MappingNode:
		n.kind = mapping
		n.fields, err = a.convertFields(source.Values)
	}
	return n, err
}

func (a anchors) convertFields(pairs []*ast.MappingValueNode) ([]field, error) {
	var own, merged []field
	for _, pair := range pairs {
		value, err := a.convert(pair.Value)
		if err != nil {
			return nil, err
		}
		if !pair.Key.IsMergeKey() {
			own = append(own, field{key: asTyped(pair.Key.GetToken().Value), line: lineOf(pair.Key), value: value})
			continue
		}
		for _, source := range value.asList() {
			if source.kind != mapping {
				return nil, mistakeAt(lineOf(pair.Key), "<< takes keys with values, not %s", source.kind)
			}
			merged = append(merged, source.fields...)
		}
	}
	for _, f := range merged {
		if find(own, f.key) == nil {
			own = append(own, f)
		}
	}
	return own, nil
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// asList reads one value, where a list is allowed, as a list of one.
func (n *node) asList() []*node {
	if n.kind == list {
		return n.items
	}
	return []*node{n}
}

func find(fields []field, key string) *field {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); i >= 0 {
		return &fields[i]
	}
	return nil
}

// over returns n with whatever it leaves out taken from base. Mappings are merged key by key. Lists are not,
// even when written as their one entry, which is why this needs the type that n is for.
func (n *node) over(base *node, of reflect.Type) *node {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if n.kind != mapping || base.kind != mapping || of.Kind() == reflect.Slice {
		return n
	}
	merged := &node{kind: mapping, line: n.line, fields: slices.Clone(n.fields)}
	for _, inherited := range base.fields {
		if own := find(merged.fields, inherited.key); own == nil {
			merged.fields = append(merged.fields, inherited)
		} else if of.Kind() == reflect.Struct {
			// The defaults have been decoded, so their keys are known.
			own.value = own.value.over(inherited.value, keysOf(reflect.Zero(of))[own.key].Type())
		}
	}
	return merged
}

// without returns a mapping less one key, and that key's value if it had one.
func (n *node) without(key string) (rest, value *node) {
	f := find(n.fields, key)
	if f == nil {
		return n, &node{kind: nothing}
	}
	fields := slices.DeleteFunc(slices.Clone(n.fields), func(f field) bool { return f.key == key })
	return &node{kind: mapping, line: n.line, fields: fields}, f.value
}
