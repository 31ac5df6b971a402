package terraform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// addProvisioners lists those of resource blocks and of removed blocks. An override's take the place of the first ones.
func (m *module) addProvisioners(to map[string][]policy.Provisioner, secrets *mask.Masker) {
	for _, block := range m.OfKind("resource", "removed") {
		address := strings.Join(block.Labels, ".")
		if block.Kind == "removed" {
			address = keywords(block.Argument("from"))
		}
		var provisioners []policy.Provisioner
		for _, p := range block.OfKind("provisioner") {
			learnMarkedLiterals(p, secrets)
			provisioners = append(provisioners, policy.Provisioner{
				Type: strings.Join(p.Labels, ""), AtDestroy: keywords(p.Argument("when")) == "destroy", Command: m.command(p),
			})
		}
		if len(provisioners) > 0 {
			to[m.prefix+address] = provisioners
		}
	}
}

// learnMarkedLiterals finds sensitive("…") in a provisioner, whose values are in no plan.
func learnMarkedLiterals(provisioner *tfconfig.Block, secrets *mask.Masker) {
	for _, argument := range provisioner.Arguments {
		_ = hclsyntax.VisitAll(argument.Expr, func(node hclsyntax.Node) hcl.Diagnostics { // which has none to return
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "sensitive" {
				text, _ := literal(call).(string)
				secrets.AddMarked(text)
			}
			return nil
		})
	}
}

// keywords reads a bare word or address, which JSON and old code put in quotes.
func keywords(expr hclsyntax.Expression) string {
	if traversal, ok := expr.(*hclsyntax.ScopeTraversalExpr); ok {
		return spellTraversal(traversal.Traversal)
	}
	text, _ := literal(expr).(string)
	return text
}

// command says what a provisioner runs or copies. A file's content is left out, as it is often a secret.
func (m *module) command(provisioner *tfconfig.Block) string {
	written := func(argument, separator string) string { return m.written(provisioner.Argument(argument), separator) }
	if destination := written("destination", ""); destination != "" {
		return cmp.Or(written("source", ""), "content") + " → " + destination
	}
	command := cmp.Or(written("command", ""), written("inline", "\n"), written("script", ""), written("scripts", "\n"))
	return strings.TrimSpace(written("interpreter", " ") + " " + command)
}

// written is an expression as the code has it, without the quotes around a string. No variable's value gets into it.
func (m *module) written(expr hclsyntax.Expression, separator string) string {
	if expr == nil {
		return ""
	}
	if text, plain := plainText(expr); plain {
		return strings.TrimSpace(text)
	}
	if list, isList := expr.(*hclsyntax.TupleConsExpr); isList {
		var elements []string
		for _, element := range list.Exprs {
			elements = append(elements, m.written(element, separator))
		}
		return strings.Join(elements, separator)
	}
	text := m.source(expr.Range())
	switch expr.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		if filepath.Ext(expr.Range().Filename) != ".json" {
			return unquoteTemplate(text)
		}
	}
	return text
}

// plainText is for a string that needs neither a variable nor a function.
func plainText(expr hclsyntax.Expression) (text string, plain bool) {
	value, problems := expr.Value(nil)
	if problems.HasErrors() || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
		return "", false
	}
	return value.AsString(), true
}

// source is the text at a place in a file. In JSON that is the string which starts there.
func (m *module) source(place hcl.Range) (text string) {
	content := readRegular(filepath.Join(m.dir, place.Filename))
	if filepath.Ext(place.Filename) != ".json" {
		return string(place.SliceBytes(content))
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	_ = json.NewDecoder(bytes.NewReader(content[min(place.Start.Byte, len(content)):])).Decode(&text) // it was parsed before
	return text
}

var escapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func unquoteTemplate(text string) string {
	if !strings.HasPrefix(text, "<<") {
		return escapes.Replace(strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`))
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	lines = lines[1:max(len(lines)-1, 1)]
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n")
}
