package tfconfig

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Block is a block of either syntax, or a whole file. JSON's values are the native expressions that mean the same.
type Block struct {
	Kind      string
	Labels    []string
	Arguments []*hclsyntax.Attribute // in the file's order
	Blocks    []*Block
	hcl.Range
}

// Address is the kind with the labels, such as data.external.query.
func (b *Block) Address() string { return strings.Join(append([]string{b.Kind}, b.Labels...), ".") }

// OfKind returns the blocks directly in b that are of one of the kinds.
func (b *Block) OfKind(kinds ...string) []*Block {
	return slices.DeleteFunc(slices.Clone(b.Blocks), func(inner *Block) bool { return !slices.Contains(kinds, inner.Kind) })
}

// Argument is nil if the block does not set it.
func (b *Block) Argument(name string) hclsyntax.Expression {
	for _, a := range b.Arguments {
		if a.Name == name {
			return a.Expr
		}
	}
	return nil
}

// Text returns an argument if it is a plain string. One that is absent or null is plain, and empty.
func (b *Block) Text(name string) (text string, plain bool) {
	expr := b.Argument(name)
	if expr == nil {
		return "", true
	}
	value, problems := expr.Value(nil)
	if problems.HasErrors() || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
		return "", !problems.HasErrors() && value.IsNull()
	}
	return value.AsString(), true
}

// Backend returns the last backend or cloud block of a file or a module, with its type, or nil.
func (b *Block) Backend() (block *Block, backendType string) {
	for _, settings := range b.OfKind("terraform") {
		for _, block = range settings.OfKind("backend", "cloud") {
			backendType = block.Kind
			if len(block.Labels) > 0 {
				backendType = block.Labels[0]
			}
		}
	}
	return block, backendType
}
