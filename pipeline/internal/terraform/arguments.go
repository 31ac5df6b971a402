package terraform

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/policy"
)

// metaArguments are Terraform's own, and no provider's.
var metaArguments = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"}

// addArguments lists what each resource sets, and what its nested blocks do, as "root_block_device.volume_size".
func (m *module) addArguments(to policy.Arguments) {
	for _, resource := range m.OfKind("resource") {
		address := m.prefix + strings.Join(resource.Labels, ".")
		names := slices.Concat(to[address], m.setIn(resource)) // an override file adds to the first
		for _, block := range resource.Blocks {
			name := blockName(block)
			if slices.Contains(metaArguments, name) {
				continue
			}
			names = append(names, name)
			for _, body := range append(block.OfKind("content"), block) {
				for _, inner := range m.setIn(body) {
					names = append(names, name+"."+inner)
				}
			}
		}
		slices.Sort(names)
		to[address] = slices.Compact(names)
	}
}

func (m *module) setIn(block *tfconfig.Block) (names []string) {
	for _, argument := range block.Arguments {
		if !slices.Contains(metaArguments, argument.Name) && !m.isNull(argument.Expr) {
			names = append(names, argument.Name)
		}
	}
	return names
}

// isNull knows null itself, and a variable that is null: that is how a module's caller leaves an argument unset.
func (m *module) isNull(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return expr.Val.IsNull()
	case *hclsyntax.TemplateWrapExpr:
		return m.isNull(expr.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		name, isVariable := strings.CutPrefix(spellTraversal(expr.Traversal), "var.")
		declaration := m.last("variable", name, "default")
		if !isVariable || declaration == nil {
			return false
		}
		hasValue, named := m.given(name)
		fallback, isLiteral := declaration.Argument("default").(*hclsyntax.LiteralValueExpr)
		if named {
			return !hasValue && literal(declaration.Argument("nullable")) != false
		}
		return isLiteral && fallback.Val.IsNull()
	default:
		return false
	}
}

// gives says what one of m's module blocks passes in.
func (m *module) gives(call string) func(variable string) (hasValue, named bool) {
	return func(variable string) (bool, bool) {
		block := m.last("module", call, variable)
		return block != nil && !m.isNull(block.Argument(variable)), block != nil
	}
}

// last returns the block whose argument counts, since override files come last. It is nil if none has the argument.
func (m *module) last(kind, name, argument string) *tfconfig.Block {
	for _, block := range slices.Backward(m.Blocks) {
		if block.Kind == kind && slices.Equal(block.Labels, []string{name}) && block.Argument(argument) != nil {
			return block
		}
	}
	return nil
}

// computed returns a function that tells a value which the provider keeps from one that merely equals its default.
// The schemas take seconds to load, so they are loaded only once it is called. Where they do not say, the answer is yes.
func (r Root) computed(ctx context.Context) func(resourceType, argument string) bool {
	schemas := sync.OnceValue(func() map[string]*tfjson.Schema {
		var answer tfjson.ProviderSchemas
		_ = r.query(ctx, "providers schema", []string{"-json"}, func(text io.Reader) error { return json.NewDecoder(text).Decode(&answer) })
		all := map[string]*tfjson.Schema{}
		for _, provider := range slices.Sorted(maps.Keys(answer.Schemas)) {
			maps.Copy(all, answer.Schemas[provider].ResourceSchemas)
		}
		return all
	})
	return func(resourceType, argument string) bool {
		schema := schemas()[resourceType]
		if schema == nil || schema.Block == nil {
			return true
		}
		block := schema.Block
		if outer, inner, nested := strings.Cut(argument, "."); nested && block.NestedBlocks[outer] != nil {
			block = block.NestedBlocks[outer].Block
			argument = inner
		}
		attribute := block.Attributes[argument]
		return attribute == nil || attribute.Computed
	}
}
