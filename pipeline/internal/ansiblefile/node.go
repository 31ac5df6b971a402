package ansiblefile

import (
	"regexp"
	"strings"
)

// Node is a piece of YAML or JSON. An alias shares the node of its anchor. Null is nil.
type Node struct {
	Text      string // of an encrypted node, its ciphertext
	Items     []*Node
	Fields    []Field
	IsText    bool
	IsMap     bool
	Encrypted bool
	Span
}

// Span is the lines of a file that something takes up. Blank lines and comments after it may be among them.
type Span struct {
	File       string
	Line, Last int
}

// Field is a key with its value, and spans both.
type Field struct {
	Key   string
	Value *Node
	Span
}

// Field returns the value of a key, or nil.
func (n *Node) Field(key string) *Node {
	f, _ := n.Find(key)
	return f.Value
}

// Find tells a key that is absent from one that is null.
func (n *Node) Find(key string) (Field, bool) {
	for _, f := range n.AllFields() {
		if f.Key == key {
			return f, true
		}
	}
	return Field{}, false
}

// AllFields is safe to call on nil.
func (n *Node) AllFields() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// String is empty for anything but a text.
func (n *Node) String() string {
	if n == nil || !n.IsText {
		return ""
	}
	return n.Text
}

// List returns the items of a list, or anything else as the only item.
func (n *Node) List() []*Node {
	switch {
	case n == nil:
		return nil
	case n.IsText || n.IsMap:
		return []*Node{n}
	}
	return n.Items
}

// Each visits n and all that is in it once, however many aliases it has.
func (n *Node) Each(visit func(*Node)) {
	seen := map[*Node]bool{nil: true}
	var walk func(*Node)
	walk = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		visit(n)
		for _, item := range n.Items {
			walk(item)
		}
		for _, f := range n.Fields {
			walk(f.Value)
		}
	}
	walk(n)
}

// EachText is Each for the texts.
func (n *Node) EachText(visit func(*Node)) {
	n.Each(func(n *Node) {
		if n.IsText {
			visit(n)
		}
	})
}

func textField(key, text string, at Span) Field {
	return Field{Key: key, Value: &Node{IsText: true, Text: text, Span: at}, Span: at}
}

// JinjaTag matches a comment, an expression or a statement.
var JinjaTag = regexp.MustCompile(`(?s)\{#.*?#\}|\{\{(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.)*?\}\}+|\{%.*?%\}`)

var keyAndValue = regexp.MustCompile(`(?s)(?:^|\s)(\w+)=((?:\{\{.*?\}\}|\{%.*?%\}|"[^"]*"|'[^']*'|\S)*)`)

// SplitArguments reads "free form key=value" as a map, with the free form under "".
func SplitArguments(n *Node) *Node {
	if n == nil || !n.IsText {
		return n
	}
	// An "=" inside a tag starts no argument.
	masked := JinjaTag.ReplaceAllStringFunc(n.Text, func(tag string) string { return strings.Repeat("_", len(tag)) })
	split := &Node{IsMap: true, Span: n.Span}
	var free string
	var done int
	for _, at := range keyAndValue.FindAllStringSubmatchIndex(masked, -1) {
		split.Fields = append(split.Fields, textField(n.Text[at[2]:at[3]], Unquote(n.Text[at[4]:at[5]]), n.Span))
		free += n.Text[done:at[0]]
		done = at[1]
	}
	free = strings.TrimSpace(free + n.Text[done:])
	if free != "" {
		split.Fields = append(split.Fields, textField("", free, n.Span))
	}
	return split
}

// Unquote takes off spaces and quotes.
func Unquote(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }

// ShortName drops the collection from the name of a module or a plugin.
func ShortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
