package watch

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/plangate/plangate/internal/yamllimit"
	"github.com/plangate/plangate/pipeline/internal/git"
)

// node is a piece of YAML or JSON. An alias shares the node of its anchor. Null is nil.
type node struct {
	text      string
	items     []*node
	fields    []field
	isText    bool
	isMap     bool
	encrypted bool
	place
}

type field struct {
	key   string
	value *node
}

func (n *node) field(key string) *node {
	for _, f := range n.allFields() {
		if f.key == key {
			return f.value
		}
	}
	return nil
}

func (n *node) allFields() []field {
	if n == nil {
		return nil
	}
	return n.fields
}

// list returns the items of a list, or anything else as the only item.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.isText || n.isMap:
		return []*node{n}
	}
	return n.items
}

// eachText visits each text once, however many aliases it has.
func (n *node) eachText(visit func(*node)) {
	seen := map[*node]bool{nil: true}
	var walk func(*node)
	walk = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		if n.isText {
			visit(n)
		}
		for _, item := range n.items {
			walk(item)
		}
		for _, f := range n.fields {
			walk(f.value)
		}
	}
	walk(n)
}

type document struct {
	root   *node
	parsed bool
}

var yamlFile git.Extractor[document] = func(name string, content []byte) document { return parseYAML(name, string(content)) }

func parseYAML(name, content string) (d document) {
	defer func() { _ = recover() }() // the parser has panicked on odd input; such a file counts as not parsed
	content = strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r\n", "\n")
	if strings.HasPrefix(content, "$ANSIBLE_VAULT") {
		return document{root: &node{encrypted: true}, parsed: true}
	}
	if yamllimit.Check(content) != nil {
		return d
	}
	file, err := parser.ParseBytes([]byte(content), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return d
	}
	c := converter{file: name, anchors: map[string]*node{}}
	for _, doc := range file.Docs {
		if d.root == nil {
			d.root = c.convert(doc.Body)
		}
	}
	d.parsed = true
	return d
}

type converter struct {
	file    string
	anchors map[string]*node
}

func (c *converter) convert(source ast.Node) *node {
	if source == nil {
		return nil
	}
	n := &node{place: place{file: c.file, line: source.GetToken().Position.Line}}
	switch s := source.(type) {
	case *ast.NullNode:
		return nil
	case *ast.AnchorNode:
		n = c.convert(s.Value)
		c.anchors[s.Name.GetToken().Value] = n
	case *ast.AliasNode:
		return c.anchors[s.Value.GetToken().Value]
	case *ast.TagNode:
		if n.encrypted = s.Start.Value == "!vault"; !n.encrypted {
			return c.convert(s.Value)
		}
	case *ast.MappingKeyNode:
		return c.convert(s.Value)
	case *ast.LiteralNode:
		n.isText = true
		n.text = s.Value.Value
	case *ast.SequenceNode:
		for _, item := range s.Values {
			n.items = append(n.items, c.convert(item))
		}
	case ast.MapNode:
		n.isMap = true
		for pairs := s.MapRange(); pairs.Next(); {
			c.addField(n, pairs.Key(), c.convert(pairs.Value()))
		}
	default:
		n.isText = true
		n.text = source.GetToken().Value
	}
	return n
}

func (c *converter) addField(n *node, key ast.MapKeyNode, v *node) {
	if !key.IsMergeKey() {
		if name := c.convert(key); name != nil {
			n.fields = append(n.fields, field{key: name.text, value: v})
		}
		return
	}
	for _, other := range v.list() {
		n.fields = append(n.fields, other.allFields()...)
	}
}

// valueOf turns a node into a value, with render for its texts.
func (r *resolver) valueOf(n *node, render func(*node) value) value {
	switch {
	case n == nil:
		return nil
	case n.encrypted || !r.descend():
		return unknown
	}
	defer r.ascend()
	if n.isText {
		return render(n)
	}
	if !n.isMap {
		items := make([]value, len(n.items))
		for i, item := range n.items {
			items[i] = r.valueOf(item, render)
		}
		return listOf(items...)
	}
	entries := make([]entry, len(n.fields))
	for i, f := range n.fields {
		entries[i] = entry{key: f.key, value: r.valueOf(f.value, render)}
		if strings.Contains(f.key, "{{") {
			entries[i].key = someName
		}
	}
	return mapOf(entries...)
}

// decode reads texts as YAML, of which JSON is a part.
func (r *resolver) decode(v value) value {
	var decoded []value
	for _, s := range v.texts() {
		var d document
		if e, ok := r.origins[s]; ok {
			d = extract(r, &yamlFile, e)
		} else if r.spend(len(s)) {
			d = parseYAML("", s)
		}
		if !d.parsed || strings.HasPrefix(s, someText) {
			decoded = append(decoded, r.derived(text(strings.NewReplacer("\n", "/", " ", "/", `"`, "/").Replace(s)), someText))
			continue
		}
		decoded = append(decoded, r.valueOf(d.root, func(n *node) value { return text(n.text) }))
	}
	return r.union(decoded...)
}
