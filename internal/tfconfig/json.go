package tfconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// parseJSON returns a JSON text as the native expression that means the same.
func parseJSON(name string, content []byte, templates bool) (hclsyntax.Expression, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil { // which also bounds the depth
		if strings.Contains(err.Error(), "max depth") {
			return nil, untried(name)
		}
		return nil, unparsed(name)
	}
	expr, problems := hcljson.ParseExpression(content, name)
	if problems.HasErrors() {
		return nil, unparsed(name)
	}
	c := converter{templates: templates}
	converted := c.convert(expr)
	return converted, c.err
}

// converter makes native expressions of JSON. Its first error sticks.
type converter struct {
	templates bool // whether strings are
	err       error
}

func (c *converter) convert(expr hcl.Expression) hclsyntax.Expression {
	at := expr.Range()
	if pairs, problems := hcl.ExprMap(expr); !problems.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, pair := range pairs {
			if key, _ := pair.Key.Value(nil); key.AsString() != "//" {
				item := hclsyntax.ObjectConsItem{KeyExpr: c.convert(pair.Key), ValueExpr: c.convert(pair.Value)}
				object.Items = append(object.Items, item)
			}
		}
		return object
	}
	if items, problems := hcl.ExprList(expr); !problems.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, c.convert(item))
		}
		return tuple
	}
	literal, _ := expr.Value(nil)
	if c.templates && literal.Type() == cty.String && strings.Contains(literal.AsString(), "{") {
		template, err := parseTemplate(at.Filename, []byte(literal.AsString()), at.Start)
		if template != nil {
			return template
		}
		c.err = cmp.Or(c.err, err)
	}
	return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: at}
}

// jsonArguments returns the properties of an object, or of each object in an array.
func jsonArguments(expr hclsyntax.Expression) (arguments []*hclsyntax.Attribute) {
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, item := range e.Exprs {
			arguments = append(arguments, jsonArguments(item)...)
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			arguments = append(arguments, &hclsyntax.Attribute{Name: Literal(item.KeyExpr), Expr: item.ValueExpr})
		}
	}
	return arguments
}

// Literal returns a string of a JSON file that is no template, and otherwise nothing.
func Literal(expr hclsyntax.Expression) string {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
		return literal.Val.AsString()
	}
	return ""
}

// JSON does not tell a block from an argument, or a label from either. Inner blocks that are not listed read as arguments.
var (
	labelCounts = map[string]int{
		"resource": 2, "data": 2, "ephemeral": 2, "action": 2,
		"module": 1, "variable": 1, "output": 1, "provider": 1, "check": 1, "dynamic": 1, "backend": 1, "provisioner": 1,
	}
	innerBlocks = map[string][]string{
		"terraform": {"backend", "cloud"}, "check": {"data"}, "resource": {"provisioner"}, "removed": {"provisioner"},
	}
)

// jsonBlocks unfolds the labels of a block, and the arrays that repeat it.
func jsonBlocks(kind string, labels []string, expr hclsyntax.Expression) (blocks []*Block) {
	if tuple, ok := expr.(*hclsyntax.TupleConsExpr); ok {
		for _, item := range tuple.Exprs {
			blocks = append(blocks, jsonBlocks(kind, labels, item)...)
		}
		return blocks
	}
	if _, ok := expr.(*hclsyntax.ObjectConsExpr); !ok {
		return nil
	}
	if len(labels) < labelCounts[kind] {
		for _, a := range jsonArguments(expr) {
			blocks = append(blocks, jsonBlocks(kind, append(slices.Clip(labels), a.Name), a.Expr)...)
		}
		return blocks
	}
	b := &Block{Kind: kind, Labels: labels, Range: expr.Range()}
	for _, a := range jsonArguments(expr) {
		if a.Name == "dynamic" && kind != "locals" || slices.Contains(innerBlocks[kind], a.Name) {
			b.Blocks = append(b.Blocks, jsonBlocks(a.Name, nil, a.Expr)...)
		} else {
			b.Arguments = append(b.Arguments, a)
		}
	}
	return []*Block{b}
}
