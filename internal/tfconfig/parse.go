package tfconfig

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Parse reads a file of a module, in the syntax of its name. With an error, the file holds what could be read.
func Parse(name string, content []byte) (*Block, error) {
	if path.Ext(name) != ".json" {
		return parseNative(name, content)
	}
	expr, err := parseJSON(name, content, true)
	file := &Block{}
	for _, a := range jsonArguments(expr) {
		file.Blocks = append(file.Blocks, jsonBlocks(a.Name, nil, a.Expr)...)
	}
	return file, err
}

// ParseVariables is Parse for a var file, which has only arguments.
func ParseVariables(name string, content []byte) (*Block, error) {
	if path.Ext(name) != ".json" {
		return parseNative(name, content)
	}
	expr, err := parseJSON(name, content, false)
	return &Block{Arguments: jsonArguments(expr)}, err
}

// ParseTemplate returns nil for a template that does not parse.
func ParseTemplate(name string, content []byte) hclsyntax.Expression {
	expr, _ := parseTemplate(name, content, hcl.InitialPos)
	return expr
}

// unparsed leaves out the parser's words, which may quote a secret.
func unparsed(name string) error { return fmt.Errorf("%s cannot be parsed", name) }

// ErrTooDeep marks a file that is not tried here, and that Terraform may well read.
var ErrTooDeep = errors.New("cannot be parsed")

func untried(name string) error { return fmt.Errorf("%s %w", name, ErrTooDeep) }

// parseTemplate gives an error only if the template is too deep to try.
func parseTemplate(name string, content []byte, start hcl.Pos) (hclsyntax.Expression, error) {
	if tokens, _ := hclsyntax.LexTemplate(content, name, start); tooDeep(tokens) {
		return nil, untried(name)
	}
	if expr, problems := hclsyntax.ParseTemplate(content, name, start); !problems.HasErrors() {
		return expr, nil
	}
	return nil, nil
}

func parseNative(name string, content []byte) (*Block, error) {
	if tokens, _ := hclsyntax.LexConfig(content, name, hcl.InitialPos); tooDeep(tokens) {
		return &Block{}, untried(name)
	}
	file, problems := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
	body, _ := file.Body.(*hclsyntax.Body) // it is never anything else
	if problems.HasErrors() {
		return nativeBlock("", nil, body), unparsed(name)
	}
	return nativeBlock("", nil, body), nil
}

func nativeBlock(kind string, labels []string, body *hclsyntax.Body) *Block {
	b := &Block{Kind: kind, Labels: labels}
	if body == nil { // after a mistake
		return b
	}
	b.Range = body.Range()
	b.Arguments = slices.SortedFunc(maps.Values(body.Attributes), func(x, y *hclsyntax.Attribute) int {
		return x.SrcRange.Start.Byte - y.SrcRange.Start.Byte
	})
	for _, inner := range body.Blocks {
		b.Blocks = append(b.Blocks, nativeBlock(inner.Type, inner.Labels, inner.Body))
	}
	return b
}

// tooDeep reports whether the parser, which has no limit of its own, could run out of stack.
func tooDeep(tokens hclsyntax.Tokens) bool {
	const maxDepth, maxOperators = 500, 10_000
	var depth, operators int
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
