package previewcode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
)

type expression = hclsyntax.Expression

func spanOf(r hcl.Range) span { return span{File: r.Filename, Line: r.Start.Line, Last: r.End.Line} }

func title(b *tfconfig.Block) string {
	title := b.Kind
	for _, label := range b.Labels {
		title += fmt.Sprintf(" %q", label)
	}
	return title
}

// object returns a block as the object that JSON would make of it, so that one search serves both syntaxes.
func object(b *tfconfig.Block, without ...string) *hclsyntax.ObjectConsExpr {
	o := &hclsyntax.ObjectConsExpr{SrcRange: b.Range}
	add := func(key string, value expression) {
		if !slices.Contains(without, key) {
			name := &hclsyntax.LiteralValueExpr{Val: cty.StringVal(key)}
			o.Items = append(o.Items, hclsyntax.ObjectConsItem{KeyExpr: name, ValueExpr: value})
		}
	}
	for _, a := range b.Arguments {
		add(a.Name, a.Expr)
	}
	for _, inner := range b.Blocks {
		add(strings.TrimPrefix(inner.Address(), "dynamic."), object(inner))
	}
	return o
}

// literal is empty for anything but a plain string, a number or a bare key.
func literal(expr expression) string {
	if expr == nil {
		return ""
	}
	value, problems := expr.Value(nil)
	if problems.HasErrors() {
		return ""
	}
	return plain(value)
}

func plain(value cty.Value) string {
	switch {
	case !value.IsKnown() || value.IsNull():
		return ""
	case value.Type() == cty.String:
		return value.AsString()
	case value.Type() == cty.Number:
		return value.AsBigFloat().String()
	}
	return ""
}

// eachSetting visits the keys of all the objects in an expression.
func eachSetting(expr expression, visit func(key string, value expression)) {
	_ = hclsyntax.VisitAll(expr, func(n hclsyntax.Node) hcl.Diagnostics {
		if o, ok := n.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range o.Items {
				visit(literal(item.KeyExpr), item.ValueExpr)
			}
		}
		return nil
	})
}

// steps returns the names and indexes of a reference, such as var, sizes and 0.
func steps(reference hcl.Traversal) (names []string) {
	for _, step := range reference {
		switch s := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, s.Name)
		case hcl.TraverseAttr:
			names = append(names, s.Name)
		case hcl.TraverseIndex:
			names = append(names, plain(s.Key))
		}
	}
	return names
}

var operations = []*hclsyntax.Operation{
	hclsyntax.OpLogicalOr, hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalNot, hclsyntax.OpEqual, hclsyntax.OpNotEqual,
	hclsyntax.OpGreaterThan, hclsyntax.OpGreaterThanOrEqual, hclsyntax.OpLessThan, hclsyntax.OpLessThanOrEqual,
	hclsyntax.OpAdd, hclsyntax.OpSubtract, hclsyntax.OpMultiply, hclsyntax.OpDivide, hclsyntax.OpModulo, hclsyntax.OpNegate,
}

// meaning is a digest of what an expression says, however it is written.
func meaning(expr expression) string {
	if expr == nil {
		return ""
	}
	w := &meaningWalker{open: [][]string{nil}}
	_ = hclsyntax.Walk(expr, w)
	return w.open[0][0]
}

// meaningWalker has the meanings of the children of each node that it is in.
type meaningWalker struct{ open [][]string }

func (w *meaningWalker) Enter(hclsyntax.Node) hcl.Diagnostics {
	w.open = append(w.open, nil)
	return nil
}

func (w *meaningWalker) Exit(n hclsyntax.Node) hcl.Diagnostics {
	parent := len(w.open) - 2
	w.open[parent] = append(w.open[parent], nodeMeaning(n, w.open[parent+1]))
	w.open = w.open[:parent+1]
	return nil
}

func nodeMeaning(n hclsyntax.Node, children []string) string {
	var own string
	switch e := n.(type) {
	case hclsyntax.ChildScope: // the walk does not enter one
		return meaning(e.Expr)
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		return children[0]
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			return children[0]
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if len(children) > 0 {
			return children[0]
		}
		return meaning(&hclsyntax.LiteralValueExpr{Val: cty.StringVal(hcl.ExprAsKeyword(e.Wrapped))})
	case *hclsyntax.ObjectConsExpr:
		children = inKeyOrder(e, children)
	case *hclsyntax.LiteralValueExpr:
		own = strings.ReplaceAll(e.Val.GoString(), `\r\n`, `\n`)
	case *hclsyntax.ScopeTraversalExpr:
		own = digest(steps(e.Traversal)...)
	case *hclsyntax.RelativeTraversalExpr:
		own = digest(steps(e.Traversal)...)
	case *hclsyntax.FunctionCallExpr:
		own = fmt.Sprint(e.Name, e.ExpandFinal)
	case *hclsyntax.BinaryOpExpr:
		own = fmt.Sprint(slices.Index(operations, e.Op))
	case *hclsyntax.UnaryOpExpr:
		own = fmt.Sprint(slices.Index(operations, e.Op))
	case *hclsyntax.ForExpr:
		own = fmt.Sprintln(e.KeyVar, e.ValVar, e.Group, e.KeyExpr == nil)
	}
	return digest(append(children, fmt.Sprintf("%T", n), own)...)
}

// inKeyOrder sorts the pairs of an object, unless a computed key makes their order matter.
func inKeyOrder(o *hclsyntax.ObjectConsExpr, children []string) []string {
	if slices.ContainsFunc(o.Items, func(item hclsyntax.ObjectConsItem) bool { return literal(item.KeyExpr) == "" }) {
		return children
	}
	byKey := func(a, b []string) int { return strings.Compare(a[0], b[0]) }
	return slices.Concat(slices.SortedStableFunc(slices.Chunk(children, 2), byKey)...)
}
