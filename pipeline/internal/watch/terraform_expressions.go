package watch

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/internal/tfconfig"
)

// splatItem is the name of the item in a splat. No code can spell it.
const splatItem = "*"

// eval returns all that an expression may be, and watches the files that it reads on the way.
func (m *module) eval(expr hclsyntax.Expression, s *scope) value {
	if expr == nil {
		return nil
	}
	if !m.descend() {
		return unknown
	}
	defer m.ascend()
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return fromCty(e.Val)
	case *hclsyntax.ParenthesesExpr:
		return m.eval(e.Expression, s)
	case *hclsyntax.TemplateWrapExpr:
		return m.eval(e.Wrapped, s)
	case *hclsyntax.TemplateExpr:
		return m.concat(m.evalAll(s, e.Parts...)...)
	case *hclsyntax.TemplateJoinExpr:
		return m.join(m.eval(e.Tuple, s), text(""))
	case *hclsyntax.ConditionalExpr:
		m.eval(e.Condition, s)
		return m.union(m.evalAll(s, e.TrueResult, e.FalseResult)...)
	case *hclsyntax.BinaryOpExpr:
		m.evalAll(s, e.LHS, e.RHS)
		return unknownName
	case *hclsyntax.UnaryOpExpr:
		m.eval(e.Val, s)
		return unknownName
	case *hclsyntax.TupleConsExpr:
		return listOf(m.evalAll(s, e.Exprs...)...)
	case *hclsyntax.ObjectConsExpr:
		return m.object(e, s)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return text(name)
		}
		return m.eval(e.Wrapped, s)
	case *hclsyntax.ScopeTraversalExpr:
		return m.traverse(m.symbol(e.Traversal.RootName(), s), e.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		return m.traverse(m.eval(e.Source, s), e.Traversal)
	case *hclsyntax.IndexExpr:
		return m.get(m.eval(e.Collection, s), m.eval(e.Key, s).keys()...)
	case *hclsyntax.SplatExpr:
		return anyOf(m.eval(e.Each, s.with(splatItem, m.flatten(m.eval(e.Source, s)))))
	case *hclsyntax.AnonSymbolExpr:
		return m.symbol(splatItem, s)
	case *hclsyntax.ForExpr:
		return m.loop(e, s)
	case *hclsyntax.FunctionCallExpr:
		return m.function(e, s)
	}
	return text(anyPath)
}

func (m *module) evalAll(s *scope, exprs ...hclsyntax.Expression) []value {
	values := make([]value, len(exprs))
	for i, expr := range exprs {
		values[i] = m.eval(expr, s)
	}
	return values
}

func fromCty(v cty.Value) value {
	switch {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return nil
	case v.Type() == cty.Number && max(v.AsBigFloat().MantExp(nil), -v.AsBigFloat().MantExp(nil)) > 64:
		return unknownName // 1e999999 would take long to write out
	case v.CanIterateElements():
		var entries []entry
		for key, item := range v.Elements() {
			entries = append(entries, entry{key: fromCty(key).keys()[0], value: fromCty(item)})
		}
		return mapOf(entries...)
	}
	if s, err := convert.Convert(v, cty.String); err == nil {
		return text(s.AsString())
	}
	return unknown
}

func (m *module) object(e *hclsyntax.ObjectConsExpr, s *scope) value {
	var entries []entry
	for _, item := range e.Items {
		v := m.eval(item.ValueExpr, s)
		entries = append(entries, keyed(m.eval(item.KeyExpr, s), v, placeOf(item.ValueExpr.Range()))...)
	}
	return mapOf(entries...)
}

func (m *module) loop(e *hclsyntax.ForExpr, s *scope) value {
	var entries []entry
	for _, item := range m.entries(m.eval(e.CollExpr, s)) {
		inner := s.with(e.KeyVar, text(item.key)).with(e.ValVar, item.value)
		m.eval(e.CondExpr, inner)
		v := m.eval(e.ValExpr, inner)
		if e.Group {
			v = anyOf(v)
		}
		entries = append(entries, keyed(m.eval(e.KeyExpr, inner), v, place{})...)
	}
	return looseMap(entries...)
}

func (m *module) traverse(v value, steps hcl.Traversal) value {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = m.get(v, step.Name)
		case hcl.TraverseIndex:
			v = m.get(v, fromCty(step.Key).keys()...)
		}
	}
	return v
}

// symbol is the value of the first name of a reference.
func (m *module) symbol(name string, s *scope) value {
	if v, ok := s.find(name); ok {
		return v
	}
	if m.terragrunt != nil && name == "include" {
		return m.exposedIncludes()
	}
	switch name {
	case "path":
		return mapOf(
			entry{key: "module", value: m.relativeDir()},
			entry{key: "root", value: text(".")},
			entry{key: "cwd", value: text(path.Join(top, m.root))},
		)
	case "terraform", "tofu":
		return text(cmp.Or(m.workspace, "default")).under("workspace")
	case "count":
		return unknownName
	case "var":
		return onDemand(m.variable)
	case "local":
		return onDemand(func(name string) value {
			if hasGap(name) {
				return text(anyPath)
			}
			return m.once("local."+name, func() value { return m.union(m.evalAll(nil, m.locals[name]...)...) })
		})
	case "module":
		return onDemand(func(name string) value { return m.instances("module."+name, m.outputs(name)) })
	case "data", "ephemeral":
		return onDemand(func(kind string) value { return m.resources(name + "." + kind) })
	}
	return m.resources("resource." + name)
}

// once makes a value that depends on itself unknown.
func (m *module) once(key string, evaluate func() value) value {
	return once(m.values, key, unknown, evaluate)
}

// argument is what the blocks at an address set an argument to, if any does.
func (m *module) argument(address, name string) (value, bool) {
	if !slices.ContainsFunc(m.blocks[address], func(b *tfconfig.Block) bool { return b.Argument(name) != nil }) {
		return nil, false
	}
	return m.once(address+" "+name, func() value {
		var values []value
		for _, b := range m.blocks[address] {
			values = append(values, m.eval(b.Argument(name), m.instance(b)))
		}
		return m.union(values...)
	}), true
}

// arguments is a resource. Its attributes are its arguments, such as an archive's output_path, or else unknown.
func (m *module) arguments(address string) value {
	return onDemand(func(name string) value {
		if name == "output" && strings.HasPrefix(address, "resource.terraform_data.") {
			name = "input"
		}
		if name == "result" && strings.HasPrefix(address, "data.external.") {
			return unknownName // something that its program made, from what is watched as its arguments
		}
		if v, ok := m.argument(address, name); ok {
			return v
		}
		return unknown
	})
}

func (m *module) resources(kind string) value {
	return onDemand(func(name string) value { return m.instances(kind+"."+name, m.arguments(kind+"."+name)) })
}

// instances is one, or a collection of them if the block is repeated.
func (m *module) instances(address string, one value) value {
	for _, b := range m.blocks[address] {
		if b.Argument("count") != nil {
			return anyOf(one)
		}
		if b.Argument("for_each") != nil {
			return looseMap(entry{key: m.derivedKey(b), value: one})
		}
	}
	return one
}

// derivedKey is a gap that stands for any key of a block's for_each.
func (m *module) derivedKey(b *tfconfig.Block) string {
	each, _ := m.instance(b).find("each")
	return m.derived(m.get(each, "key"), someName)[0].text
}

func (m *module) outputs(call string) value {
	return onDemand(func(name string) value {
		var values []value
		for _, child := range m.called(call) {
			if v, ok := child.argument("output."+name, "value"); ok {
				values = append(values, v)
			}
		}
		if len(values) == 0 {
			return unknown
		}
		return m.union(values...)
	})
}

// iterator is an object with any key and any value of a collection.
func (m *module) iterator(over value) value {
	var keys, values []value
	for _, e := range m.entries(over) {
		keys = append(keys, text(e.key))
		values = append(values, e.value)
	}
	return mapOf(entry{key: "key", value: m.union(keys...)}, entry{key: "value", value: m.union(values...)})
}

// relativeDir is path.module.
func (m *module) relativeDir() value {
	dir, err := filepath.Rel(m.root, m.dir)
	if err != nil {
		return text(anyPath)
	}
	return text(filepath.ToSlash(dir))
}
