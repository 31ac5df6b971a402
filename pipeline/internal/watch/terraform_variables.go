package watch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/mattn/go-shellwords"

	"github.com/plangate/plangate/internal/tfconfig"
)

func (m *module) variable(name string) value {
	if m.variables == nil { // a var file, which may refer to nothing
		return unknown
	}
	return m.once("var."+name, func() value {
		fallback, hasDefault := m.argument("variable."+name, "default")
		if !hasDefault {
			fallback = unknown
		}
		v := m.variables(name, fallback)
		for _, b := range m.blocks["variable."+name] {
			if hasDefault && b.Argument("nullable") != nil {
				v = m.union(v, fallback)
			}
			v = m.conform(v, b.Argument("type"))
		}
		return v
	})
}

// conform applies what a type does to a value: it fills in optional attributes, and keys a set by its items.
func (m *module) conform(v value, constraint hclsyntax.Expression) value {
	if written, ok := constraint.(*hclsyntax.LiteralValueExpr); ok { // in JSON
		template := tfconfig.ParseTemplate("", []byte("${"+tfconfig.Literal(written)+"}"))
		if wrap, ok := template.(*hclsyntax.TemplateWrapExpr); ok {
			constraint = wrap.Wrapped
		}
	}
	call, ok := constraint.(*hclsyntax.FunctionCallExpr)
	if !ok || len(call.Args) == 0 {
		return v
	}
	if call.Name == "optional" {
		return m.conform(v, call.Args[0])
	}
	attributes := map[string]hclsyntax.Expression{}
	var defaults []entry
	if object, ok := call.Args[0].(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			key := m.eval(item.KeyExpr, nil).keys()[0]
			attributes[key] = item.ValueExpr
			if optional, ok := item.ValueExpr.(*hclsyntax.FunctionCallExpr); ok && len(optional.Args) == 2 {
				defaults = append(defaults, entry{key: key, value: m.eval(optional.Args[1], nil)})
			}
		}
	}
	conformed := slices.Clone(v)
	for i, o := range v {
		if o.collection == nil || o.lookup != nil {
			continue
		}
		entries := append(m.entries(value{o}), defaults...)
		for j, e := range entries {
			entries[j].value = m.conform(e.value, cmp.Or(attributes[e.key], call.Args[0]))
		}
		conformed[i].collection = &collection{entries: entries, loose: o.loose}
	}
	if call.Name == "set" {
		return m.toSet(conformed)
	}
	return conformed
}

// rootVariables gives the root's variables their values, in Terraform's order of precedence.
func (m *module) rootVariables(spec Spec) func(string, value) value {
	given := map[string]value{}
	unread := false // whether a source that cannot be read may set any of them
	readBlind := func() {
		unread = true
		for variable, v := range given {
			given[variable] = m.union(v, unknown)
		}
	}
	read := func(name string) {
		if _, inside := m.locate(name, 0); !inside {
			readBlind()
		}
		for _, a := range m.parse(name, &variablesFile).Arguments {
			given[a.Name] = m.eval(a.Expr, nil)
		}
	}
	for name, written := range spec.Env {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			given[variable] = m.typed(written)
		}
	}
	for _, name := range spec.Secrets {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			given[variable] = unknown
		}
	}
	read(path.Join(m.dir, "terraform.tfvars"))
	read(path.Join(m.dir, "terraform.tfvars.json"))
	for _, name := range m.files() {
		if strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars") {
			read(name)
		}
	}
	options, _ := shellwords.Parse(spec.Env["TF_CLI_ARGS"] + " " + spec.Env["TF_CLI_ARGS_plan"]) // the configuration has checked them
	for i, word := range options {
		pair, attached := strings.CutPrefix(strings.TrimLeft(word, "-"), "var=")
		if attached || i > 0 && strings.TrimLeft(options[i-1], "-") == "var" {
			variable, written, _ := strings.Cut(pair, "=")
			given[variable] = m.union(given[variable], m.typed(written))
		}
	}
	if slices.Contains(spec.Secrets, "TF_CLI_ARGS") || slices.Contains(spec.Secrets, "TF_CLI_ARGS_plan") {
		readBlind()
	}
	for _, name := range spec.VarFiles {
		m.add(name, byTerraform("terraform.var_files", place{}))
		read(name)
	}
	return func(name string, fallback value) value {
		v, ok := given[name]
		switch {
		case ok:
			return v
		case unread:
			return m.union(fallback, unknown)
		}
		return fallback
	}
}

// typed reads a variable's value from the environment, where a list or a map is written as an expression.
func (m *module) typed(written string) value {
	if start := strings.TrimSpace(written); !strings.HasPrefix(start, "[") && !strings.HasPrefix(start, "{") {
		return text(written)
	}
	if expr := tfconfig.ParseTemplate("", []byte("${"+written+"}")); expr != nil {
		return m.union(text(written), m.eval(expr, nil))
	}
	return m.union(text(written), unknown)
}
