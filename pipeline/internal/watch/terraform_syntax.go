package watch

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// block is a block of either syntax, or a whole file.
type block struct {
	kind      string
	labels    []string
	arguments []*hclsyntax.Attribute // in the file's order
	blocks    []*block
	place
}

func (b *block) argument(name string) hclsyntax.Expression {
	for _, a := range b.arguments {
		if a.Name == name {
			return a.Expr
		}
	}
	return nil
}

func isConfiguration(name string) bool {
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	return (extension == ".tf" || extension == ".tofu") && !strings.HasPrefix(path.Base(name), ".")
}

// Each of these gives nil for a file that does not parse.
var (
	nativeFile git.Extractor[*block] = func(name string, content []byte) *block {
		if tokens, _ := hclsyntax.LexConfig(content, name, hcl.InitialPos); tooDeep(tokens) {
			return nil
		}
		file, problems := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
		body, ok := file.Body.(*hclsyntax.Body)
		if problems.HasErrors() || !ok {
			return nil
		}
		return nativeBlock(body)
	}
	jsonFile git.Extractor[*block] = func(name string, content []byte) *block {
		file := &block{}
		expr := parseJSON(name, content, true)
		if expr == nil {
			return nil
		}
		for _, a := range jsonArguments(expr) {
			file.blocks = append(file.blocks, jsonBlocks(a.Name, nil, a.Expr)...)
		}
		return file
	}
	jsonVariables git.Extractor[*block] = func(name string, content []byte) *block {
		if expr := parseJSON(name, content, false); expr != nil {
			return &block{arguments: jsonArguments(expr)}
		}
		return nil
	}
	templateFile git.Extractor[hclsyntax.Expression] = parseTemplate
)

func parseTemplate(name string, content []byte) hclsyntax.Expression {
	if tokens, _ := hclsyntax.LexTemplate(content, name, hcl.InitialPos); tooDeep(tokens) {
		return nil
	}
	if expr, problems := hclsyntax.ParseTemplate(content, name, hcl.InitialPos); !problems.HasErrors() {
		return expr
	}
	return nil
}

// tooDeep reports whether the parser, which has no limit of its own, could run out of stack.
func tooDeep(tokens hclsyntax.Tokens) bool {
	const maxOperators = 10_000
	depth, operators := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenTemplateControl:
			depth++
			operators++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			operators++
		default:
		}
		if depth > maxDepth || operators > maxOperators {
			return true
		}
	}
	return false
}

func nativeBlock(body *hclsyntax.Body) *block {
	b := &block{place: placeOf(body)}
	b.arguments = slices.SortedFunc(maps.Values(body.Attributes), func(x, y *hclsyntax.Attribute) int {
		return x.SrcRange.Start.Byte - y.SrcRange.Start.Byte
	})
	for _, inner := range body.Blocks {
		converted := nativeBlock(inner.Body)
		converted.kind = inner.Type
		converted.labels = inner.Labels
		b.blocks = append(b.blocks, converted)
	}
	return b
}

func placeOf(n hclsyntax.Node) place {
	at := n.Range()
	return place{file: at.Filename, line: at.Start.Line}
}

// parseJSON returns a JSON text as the native expression that means the same, or nil.
func parseJSON(name string, content []byte, templates bool) hclsyntax.Expression {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if !json.Valid(content) { // which also bounds the depth
		return nil
	}
	expr, problems := hcljson.ParseExpression(content, name)
	if problems.HasErrors() {
		return nil
	}
	whole := true
	var convert func(hcl.Expression) hclsyntax.Expression
	convert = func(expr hcl.Expression) hclsyntax.Expression {
		if pairs, problems := hcl.ExprMap(expr); !problems.HasErrors() {
			object := &hclsyntax.ObjectConsExpr{SrcRange: expr.Range()}
			for _, pair := range pairs {
				if key, _ := pair.Key.Value(nil); key.AsString() != "//" {
					object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: convert(pair.Key), ValueExpr: convert(pair.Value)})
				}
			}
			return object
		}
		if items, problems := hcl.ExprList(expr); !problems.HasErrors() {
			tuple := &hclsyntax.TupleConsExpr{SrcRange: expr.Range()}
			for _, item := range items {
				tuple.Exprs = append(tuple.Exprs, convert(item))
			}
			return tuple
		}
		literal, _ := expr.Value(nil)
		if templates && literal.Type() == cty.String && strings.Contains(literal.AsString(), "{") {
			if tokens, _ := hclsyntax.LexTemplate([]byte(literal.AsString()), name, hcl.InitialPos); tooDeep(tokens) {
				whole = false
			} else if template, problems := hclsyntax.ParseTemplate([]byte(literal.AsString()), name, expr.Range().Start); !problems.HasErrors() {
				return template
			}
		}
		return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: expr.Range()}
	}
	if converted := convert(expr); whole {
		return converted
	}
	return nil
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
			arguments = append(arguments, &hclsyntax.Attribute{Name: literalText(item.KeyExpr), Expr: item.ValueExpr})
		}
	}
	return arguments
}

func literalText(expr hclsyntax.Expression) string {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
		return literal.Val.AsString()
	}
	return someText
}

var labelCounts = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2, "action": 2,
	"module": 1, "variable": 1, "output": 1, "provider": 1, "check": 1, "dynamic": 1,
}

// jsonBlocks unfolds the labels of a block. But for dynamic ones, the blocks inside it read just as well as arguments.
func jsonBlocks(kind string, labels []string, expr hclsyntax.Expression) (blocks []*block) {
	if len(labels) < labelCounts[kind] {
		for _, a := range jsonArguments(expr) {
			blocks = append(blocks, jsonBlocks(kind, append(slices.Clip(labels), a.Name), a.Expr)...)
		}
		return blocks
	}
	b := &block{kind: kind, labels: labels, place: placeOf(expr)}
	for _, a := range jsonArguments(expr) {
		if a.Name == "dynamic" && kind != "locals" {
			b.blocks = append(b.blocks, jsonBlocks(a.Name, nil, a.Expr)...)
		} else {
			b.arguments = append(b.arguments, a)
		}
	}
	return []*block{b}
}
