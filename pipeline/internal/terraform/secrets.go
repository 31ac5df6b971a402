package terraform

import (
	"encoding/json"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/planjson"
	"github.com/plangate/plangate/policy/risk"
	"github.com/plangate/plangate/policy/secret"
)

// readPlan reads a plan's JSON, and adds its secrets to Mask even if it errored.
func (r Root) readPlan(text io.Reader) (policy.Plan, error) {
	review := risk.NewReview(r.Risks)
	review.SeeCode(r.links)
	plan, err := planjson.ReadPlan(text, r.Mask, review)
	r.learnRetiredKeys(plan)
	return plan, err
}

// learnRetiredKeys finds the old value of a secret that is an instance key, which no name gives away any more.
func (r Root) learnRetiredKeys(plan policy.Plan) {
	keyedBySecret := map[string]bool{}
	deleted := map[string][]string{}
	for _, change := range plan.Changes {
		var keys []string
		resource := mask.ReplaceKeys(change.Address, func(key string) string {
			keys = append(keys, key)
			return ""
		})
		if change.Kind() == policy.Delete {
			deleted[resource] = append(deleted[resource], keys...)
		} else if slices.ContainsFunc(keys, r.Mask.HidesKey) {
			keyedBySecret[resource] = true
		}
	}
	for resource := range keyedBySecret {
		for _, key := range deleted[resource] {
			r.Mask.AddNamed(key)
		}
	}
}

// learnSources adds to Mask what a plan's JSON lacks: locals, providers' settings, ephemeral variables, and everything
// if the plan fails early. What cannot be read is Terraform's to report.
func (r Root) learnSources() {
	r.Mask.AddEnvironment(r.Runner.Env)
	root, _ := tfconfig.Read(r.WorkDir(), r.isOpenTofu())
	r.learnLiterals(root)
	for _, dir := range r.localModules() {
		module, _ := tfconfig.Read(dir, r.isOpenTofu())
		r.learnLiterals(module)
	}

	given := r.givenVariables()
	keys := variablesInForEach(root)
	for _, variable := range root.OfKind("variable") {
		name := strings.Join(variable.Labels, "")
		concealed := literal(variable.Argument("sensitive")) == true || literal(variable.Argument("ephemeral")) == true
		for _, value := range append(given[name], literal(variable.Argument("default"))) {
			secret.Walk(name, value, r.Mask)
			if text, _ := value.(string); keys[name] && secret.Named(name, text) {
				r.Mask.Add(text) // however much it looks like a name
			}
			if concealed {
				encoded, _ := json.Marshal(value) // it has only JSON's types
				planjson.SensitiveValues(encoded, r.Mask.AddMarked)
			}
		}
	}
}

func (r Root) learnLiterals(block *tfconfig.Block) {
	if block.Kind == "resource" || block.Kind == "data" {
		r.Mask.AddAddress(strings.Join(block.Labels, "."))
	}
	fields := map[string]any{}
	for _, argument := range block.Arguments {
		fields[argument.Name] = literal(argument.Expr)
	}
	secret.Walk("", fields, r.Mask)
	for _, inner := range block.Blocks {
		r.learnLiterals(inner)
	}
}

// localModules returns the folders of the modules that init found in the repository.
func (r Root) localModules() (dirs []string) {
	for _, module := range r.manifest() {
		if module.Dir != "." && !strings.HasPrefix(module.Dir, ".terraform") {
			dirs = append(dirs, filepath.Join(r.WorkDir(), module.Dir))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// givenVariables returns every value that each variable is given, whichever of them wins.
func (r Root) givenVariables() map[string][]any {
	given := map[string][]any{}
	for _, entry := range r.Runner.Env {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			name, value, _ := strings.Cut(assignment, "=")
			given[name] = append(given[name], value)
		}
	}
	files := slices.Clone(r.VarFiles)
	entries, _ := os.ReadDir(r.WorkDir())
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars") {
			files = append(files, filepath.Join(r.WorkDir(), entry.Name()))
		}
	}
	for _, path := range files {
		file, _ := tfconfig.ParseVariables(path, readRegular(path))
		for _, argument := range file.Arguments {
			given[argument.Name] = append(given[argument.Name], literal(argument.Expr))
		}
	}
	return given
}

// readRegular is empty for anything but a file, since a device or a pipe may never end.
func readRegular(path string) (content []byte) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(path)
	}
	return content
}

func variablesInForEach(module *tfconfig.Block) map[string]bool {
	names := map[string]bool{}
	for _, block := range module.Blocks {
		forEach := block.Argument("for_each")
		if forEach == nil {
			continue
		}
		for _, reference := range forEach.Variables() {
			if step, ok := reference[min(1, len(reference)-1)].(hcl.TraverseAttr); ok && reference.RootName() == "var" {
				names[step.Name] = true
			}
		}
	}
	return names
}

// literal returns what an expression spells out, in JSON's types, with nil for each part that would have to be worked out.
func literal(expr hclsyntax.Expression) any {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if !expr.Val.IsKnown() || expr.Val.IsNull() { // as after a syntax error
			return nil
		}
		switch expr.Val.Type() {
		case cty.String:
			return expr.Val.AsString()
		case cty.Bool:
			return expr.Val.True()
		case cty.Number:
			if whole, accuracy := expr.Val.AsBigFloat().Int64(); accuracy == big.Exact {
				return json.Number(strconv.FormatInt(whole, 10))
			}
		}
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range expr.Parts {
			piece, isText := literal(part).(string)
			if !isText {
				return nil
			}
			text.WriteString(piece)
		}
		return text.String()
	case *hclsyntax.TupleConsExpr:
		var elements []any
		for _, element := range expr.Exprs {
			elements = append(elements, literal(element))
		}
		return elements
	case *hclsyntax.ObjectConsExpr:
		fields := map[string]any{}
		for _, item := range expr.Items {
			key, _ := literal(item.KeyExpr).(string)
			fields[key] = literal(item.ValueExpr)
		}
		return fields
	case *hclsyntax.ObjectConsKeyExpr:
		if word := hcl.ExprAsKeyword(expr.Wrapped); word != "" {
			return word
		}
		return literal(expr.Wrapped)
	case *hclsyntax.FunctionCallExpr:
		if len(expr.Args) == 1 && slices.Contains(keepTheirArgument, expr.Name) {
			return literal(expr.Args[0])
		}
	}
	return nil
}

var keepTheirArgument = []string{"jsonencode", "yamlencode", "base64encode", "sensitive", "nonsensitive", "tomap", "tolist", "toset", "chomp", "trimspace"}
