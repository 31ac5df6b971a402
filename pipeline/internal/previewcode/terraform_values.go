package previewcode

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// value is an expression that a reference leads to.
type value struct {
	*module
	name string
	expr expression
	rest []string // the steps of the reference that lead further into it
}

// readVariableFiles keeps the value that wins. One from the server's settings is there as nil.
func (m *module) readVariableFiles() {
	for name := range m.spec.Env {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			m.values["var."+variable] = nil
		}
	}
	files := []string{path.Join(m.dir, "terraform.tfvars"), path.Join(m.dir, "terraform.tfvars.json")}
	for _, name := range m.entries(m.dir) {
		if strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars") {
			files = append(files, name)
		}
	}
	for _, name := range append(files, m.spec.VarFiles...) {
		file, broken := m.parse(name, true)
		m.mistaken = m.mistaken || broken
		for _, a := range file.Arguments {
			m.values["var."+a.Name] = a.Expr
		}
	}
}

// lookUp returns what a reference stands for, as far as the code says.
func (m *module) lookUp(names []string) (values []value) {
	if len(names) < 2 {
		return nil
	}
	name := names[0] + "." + names[1]
	rest := names[2:]
	switch names[0] {
	case "local":
		values = []value{{m, name, m.values[name], rest}}
	case "var":
		values = m.variable(names[1], rest)
	case "module":
		values = m.child(names[1]).outputs(rest)
	case "data", "ephemeral":
		if len(rest) > 0 {
			for _, b := range m.blocks[name+"."+rest[0]] {
				values = append(values, value{m, b.Address(), object(b, "depends_on", "lifecycle"), nil})
			}
		}
	default: // a plan knows the arguments of a resource before they are applied
		for _, attribute := range rest[:min(len(rest), 2)] {
			if name == "terraform_data."+names[1] && attribute == "output" {
				attribute = "input"
			}
			values = append(values, value{m, name + "." + attribute, m.argument("resource."+name, attribute), nil})
		}
	}
	for i := range values {
		values[i].narrow()
	}
	return slices.DeleteFunc(values, func(v value) bool { return v.expr == nil })
}

func (m *module) variable(name string, rest []string) (values []value) {
	address := "variable." + name
	given, isGiven := m.values["var."+name]
	if m.caller == nil && m.onInput != nil {
		m.onInput(name)
	}
	from := m
	if m.caller != nil {
		from = m.caller
		given = from.argument(m.call, name)
		isGiven = given != nil
	}
	shown := strings.TrimPrefix(m.call+".var."+name, ".")
	values = []value{{from, shown, given, rest}}
	if !isGiven && !m.mistaken || m.argument(address, "nullable") != nil && literal(given) == "" {
		values = append(values, value{m, "var." + name, m.argument(address, "default"), rest})
	}
	if constraint := m.argument(address, "type"); constraint != nil {
		eachSetting(constraint, func(key string, attribute expression) {
			call, ok := attribute.(*hclsyntax.FunctionCallExpr)
			if ok && call.Name == "optional" && len(call.Args) == 2 && (len(rest) == 0 || slices.Contains(rest, key)) {
				values = append(values, value{m, "var." + name + "." + key, call.Args[1], nil})
			}
		})
	}
	return values
}

// outputs returns the one that the steps name or, if they name none, all.
func (m *module) outputs(rest []string) (values []value) {
	if m == nil {
		return nil
	}
	for i, name := range rest[:min(len(rest), 2)] { // the first may be an instance
		if expr := m.argument("output."+name, "value"); expr != nil {
			return []value{{m, "output." + name, expr, rest[i+1:]}}
		}
	}
	for _, b := range m.files.OfKind("output") {
		values = append(values, value{m, b.Address(), b.Argument("value"), nil})
	}
	return values
}

// narrow goes to the attribute that is asked for, so that an edit of its neighbours does not count.
func (v *value) narrow() {
	for len(v.rest) > 0 {
		o, ok := v.expr.(*hclsyntax.ObjectConsExpr)
		if !ok || slices.ContainsFunc(o.Items, func(item hclsyntax.ObjectConsItem) bool { return literal(item.KeyExpr) == "" }) {
			return
		}
		v.expr = nil
		for _, item := range o.Items {
			if literal(item.KeyExpr) == v.rest[0] {
				v.expr = item.ValueExpr
			}
		}
		v.name += "." + v.rest[0]
		v.rest = v.rest[1:]
	}
}

// trace visits v, and each value that it is made of. For one purpose, it comes to each only once.
func (v value) trace(purpose string, visit func(value)) {
	const maxSteps = 8 // a local that refers to itself would add them for ever
	if v.expr == nil {
		return
	}
	_, isReference := v.expr.(*hclsyntax.ScopeTraversalExpr)
	for _, reference := range v.expr.Variables() {
		names := steps(reference)
		if isReference && len(v.rest) < maxSteps {
			names = append(names, v.rest...)
		}
		for _, inner := range v.lookUp(names) {
			if v.first(purpose, fmt.Sprint(v.tofu, inner.expr.Range()), inner.key, inner.name, strings.Join(inner.rest, ".")) {
				visit(inner)
				inner.trace(purpose, visit)
			}
		}
	}
}

func (m *module) addValuesIn(user string, expr expression) {
	start := value{module: m, expr: expr}
	start.eachFile(func(at span, digest string) { m.note("a file that "+user+" uses", at, digest) })
	start.trace("value", func(v value) {
		m.note(v.name+", which "+user+" uses", spanOf(v.expr.Range()), "value", v.key, v.name, meaning(v.expr))
		v.eachFile(func(at span, digest string) { m.note("a file that "+user+" uses", at, digest) })
	})
}

// eachFile visits the files whose content is part of a value: of one that is decoded, only the part that is asked for.
func (v value) eachFile(visit func(at span, digest string)) {
	if v.expr == nil {
		return
	}
	outer, _ := v.expr.(*hclsyntax.FunctionCallExpr)
	_ = hclsyntax.VisitAll(v.expr, func(n hclsyntax.Node) hcl.Diagnostics {
		call, ok := n.(*hclsyntax.FunctionCallExpr)
		if !ok || len(call.Args) == 0 || !slices.Contains([]string{"file", "filebase64", "templatefile"}, call.Name) {
			return nil
		}
		name := v.render(call.Args[0], 0)
		if strings.Trim(path.Base(name), gap) == "" {
			return nil
		}
		for _, file := range v.matching(from(v.root, name), false) {
			shown, _ := v.shown(file)
			at := span{File: file, Line: 1, Last: lastLine}
			content := v.contentDigest(file)
			if outer != nil && (outer.Name == "yamldecode" || outer.Name == "jsondecode") && slices.Contains(outer.Args, expression(call)) {
				text, _ := v.text(file)
				if root, err := ansiblefile.ParseYAML(file, text); err == nil && root != nil && call.Name == "file" {
					part := narrow(ansiblefile.Field{Value: root, Span: root.Span}, v.rest)
					at = part.Span
					content = digest(part.Key, meanings{}.of(part.Value))
				}
			}
			visit(at, digest("content", shown, content))
		}
		return nil
	})
}

// addScriptsOf notes the scripts that a command names, itself or through the values that it is made of.
func (m *module) addScriptsOf(user string, command, block expression) {
	dirs := []string{m.root}
	eachSetting(block, func(key string, dir expression) {
		if strings.HasPrefix(key, "working_dir") {
			dirs = append(m.withFolder(dirs, m.render(dir, 0)), m.dir)
		}
	})
	eachSetting(block, func(key string, instances expression) {
		isEach := func(reference hcl.Traversal) bool { return reference.RootName() == "each" }
		if key == "for_each" && slices.ContainsFunc(command.Variables(), isEach) {
			command = &hclsyntax.TupleConsExpr{Exprs: []expression{command, instances}}
		}
	})
	line := m.render(command, 0)
	m.addScripts(user, line, dirs...)
	if strings.Contains(line, gap) {
		value{module: m, expr: command}.trace("scripts in "+strings.Join(dirs, " "), func(v value) {
			m.addScripts(user, v.render(v.expr, 0), dirs...)
		})
	}
}

// render returns the text of an expression, with gaps. A list becomes a command line, and a choice a line for each case.
func (m *module) render(expr expression, depth int) string {
	const maxDepth, maxLength = 24, 1 << 16
	if depth > maxDepth || !m.step() {
		return gap
	}
	all := func(exprs ...expression) (texts []string) {
		length := 0
		for _, inner := range exprs {
			if length < maxLength {
				texts = append(texts, m.render(inner, depth+1))
				length += len(texts[len(texts)-1])
			}
		}
		return texts
	}
	switch e := expr.(type) {
	case nil:
		return ""
	case *hclsyntax.LiteralValueExpr:
		return plain(e.Val)
	case *hclsyntax.TemplateExpr:
		return strings.Join(all(e.Parts...), "")
	case *hclsyntax.TemplateWrapExpr:
		return m.render(e.Wrapped, depth+1)
	case *hclsyntax.ParenthesesExpr:
		return m.render(e.Expression, depth+1)
	case *hclsyntax.TupleConsExpr:
		return commandLine(all(e.Exprs...))
	case *hclsyntax.ScopeTraversalExpr:
		return m.renderReference(steps(e.Traversal), depth)
	case *hclsyntax.ObjectConsExpr:
		var exprs []expression
		for _, item := range e.Items {
			exprs = append(exprs, item.ValueExpr)
		}
		return strings.Join(all(exprs...), "\n")
	case *hclsyntax.FunctionCallExpr:
		return renderCall(e.Name, all(e.Args...))
	case *hclsyntax.ConditionalExpr:
		return gap + "\n" + strings.Join(all(e.TrueResult, e.FalseResult), "\n")
	case *hclsyntax.IndexExpr:
		return gap + "\n" + m.render(e.Collection, depth+1)
	case *hclsyntax.ForExpr:
		return gap + "\n" + strings.Join(all(e.CollExpr, e.ValExpr), "\n")
	}
	return gap
}

func (m *module) renderReference(names []string, depth int) string {
	switch strings.Join(names, ".") {
	case "path.module":
		return anchored(m.dir)
	case "path.root", "path.cwd":
		return anchored(m.root)
	}
	values := m.lookUp(names)
	if len(values) == 0 || names[0] == "data" {
		return gap
	}
	return values[0].render(values[0].expr, depth+1)
}

func renderCall(name string, arguments []string) string {
	switch {
	case len(arguments) == 0:
		return gap
	case slices.Contains([]string{"abspath", "pathexpand", "tostring", "tolist", "trimspace"}, name):
		return arguments[0]
	case name == "dirname":
		return arguments[0] + "/.."
	case name == "join" && len(arguments) == 2:
		return strings.Join(strings.Fields(arguments[1]), arguments[0])
	case name == "format":
		text := arguments[0]
		for _, argument := range arguments[1:] {
			text = strings.Replace(text, "%s", argument, 1)
		}
		return text
	}
	return gap + "\n" + strings.Join(arguments, "\n")
}
