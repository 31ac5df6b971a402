package ansiblefile

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plangate/plangate/internal/yamllimit"
)

// Neither error has the parser's words, which may quote a secret.
var (
	ErrSyntax     = errors.New("is not YAML")
	ErrUnreadable = errors.New("cannot be read here, though Ansible may read it")
)

// Decode returns a file's text without a byte order mark, and with plain line ends.
func Decode(content string) string {
	content, _, _ = transform.String(unicode.BOMOverride(transform.Nop), content) // it replaces what it cannot decode
	return strings.ReplaceAll(content, "\r\n", "\n")
}

var (
	// otherDialect is what Ansible may take though this parser does not: Python's JSON, a directive, a byte order mark
	// further down, a tag before a comma, or a question mark that may not start a key.
	otherDialect = regexp.MustCompile(`\A\s*[{\[]|(?m)^%[A-Z]+ |\x{feff}|!\S*,|(^|[-:]\s|\\[\\/])\s*\?`)
	// newerSyntax is common enough to be read all the same: [http://a?b] and "\/".
	newerSyntax = regexp.MustCompile(`\\[\\/]|([^\s\[{,:-][ \t]*|[:-])\?[? \t]*`)
)

// These characters for private use stand in for the newer syntax.
const (
	questionMark = "\ue000"
	escapedSlash = "\ue001"
)

func withStandIns(content string) string {
	return newerSyntax.ReplaceAllStringFunc(content, strings.NewReplacer("?", questionMark, `\/`, escapedSlash).Replace)
}

func scalar(source *yaml.Node) string {
	slash := `\/`
	if source.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	return strings.ReplaceAll(strings.ReplaceAll(source.Value, questionMark, "?"), escapedSlash, slash)
}

// ParseYAML uses a port of the parser that Ansible uses, so that the two agree on what a text says.
func ParseYAML(name, content string) (*Node, error) {
	content = Decode(content)
	whole := Span{File: name, Line: 1, Last: strings.Count(content, "\n") + 1}
	if strings.HasPrefix(content, "$ANSIBLE_VAULT") {
		return &Node{Encrypted: true, Span: whole}, nil
	}
	if yamllimit.Check(content) != nil {
		return nil, ErrUnreadable
	}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(content), &document)
	if err != nil {
		content = withStandIns(content)
		err = yaml.Unmarshal([]byte(content), &document)
	}
	switch {
	case err != nil && otherDialect.MatchString(content):
		return nil, ErrUnreadable
	case err != nil:
		return nil, ErrSyntax
	case len(document.Content) == 0:
		return nil, nil
	}
	c := converter{file: name, anchors: map[*yaml.Node]*Node{}}
	return c.convert(document.Content[0], whole.Last), nil
}

type converter struct {
	file    string
	anchors map[*yaml.Node]*Node
}

func (c converter) span(source *yaml.Node, last int) Span {
	return Span{File: c.file, Line: source.Line, Last: max(source.Line, last)}
}

func (c converter) convert(source *yaml.Node, last int) *Node {
	n := &Node{Span: c.span(source, last)}
	before := func(next int) int {
		if next < len(source.Content) {
			return source.Content[next].Line - 1
		}
		return last
	}
	switch {
	case source.Kind == yaml.AliasNode:
		return c.anchors[source.Alias]
	case source.Kind == yaml.SequenceNode:
		for i, item := range source.Content {
			n.Items = append(n.Items, c.convert(item, before(i+1)))
		}
	case source.Kind == yaml.MappingNode:
		n.IsMap = true
		n.Fields = c.fields(source.Content, before)
	case source.Tag == "!!null":
		return nil
	default:
		n.Text = scalar(source)
		n.Encrypted = strings.HasPrefix(source.Tag, "!vault")
		n.IsText = !n.Encrypted
	}
	if source.Anchor != "" {
		c.anchors[source] = n
	}
	return n
}

// fields keeps the value that wins: the last that is written out or, failing that, the first of the last merge.
func (c converter) fields(pairs []*yaml.Node, before func(next int) int) []Field {
	var own, merged []Field
	for i := 0; i+1 < len(pairs); i += 2 {
		key := c.convert(pairs[i], 0)
		value := c.convert(pairs[i+1], before(i+2))
		if pairs[i].Tag != "!!merge" {
			own = append(own, Field{Key: key.String(), Value: value, Span: c.span(pairs[i], before(i+2))})
			continue
		}
		for _, other := range slices.Backward(value.List()) {
			merged = lastOfEachKey(append(merged, other.AllFields()...))
		}
	}
	return lastOfEachKey(append(merged, own...))
}

func lastOfEachKey(fields []Field) []Field {
	last := make(map[string]int, len(fields))
	for i, f := range fields {
		last[f.Key] = i
	}
	kept := fields[:0]
	for i, f := range fields {
		if last[f.Key] == i {
			kept = append(kept, f)
		}
	}
	return kept
}
