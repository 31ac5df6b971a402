package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/tfconfig"
)

// stackValue is how a template of a unit gets its values from a stack.
var stackValue = regexp.MustCompile(`[^\w./"-]values\.\w`)

// findUnits returns the Terragrunt units, without the parents that they include and the templates of stacks.
func findUnits(c *clone, modules map[string]*module) (units []Root) {
	for _, name := range c.files {
		dir := path.Dir(name)
		if path.Base(name) != tfconfig.UnitFile || c.aside(dir) {
			continue
		}
		if stackValue.MatchString(c.read(name)) && !c.has(path.Join(dir, "terragrunt.values.hcl")) {
			continue
		}
		file, _ := tfconfig.Parse(name, []byte(c.read(name)))
		hasSource := slices.ContainsFunc(file.OfKind("terraform"), func(b *tfconfig.Block) bool { return b.Argument("source") != nil })
		if len(file.OfKind("include")) > 0 || (modules[dir] != nil || hasSource) && !c.hasUnitBelow(dir) {
			units = append(units, Root{Dir: dir, Tofu: c.pinsTofu(dir), label: label(dir), needs: dependencies(file, dir)})
		}
	}
	return units
}

// warnOfUnsupported names the stacks, and the units in JSON.
func (d *Draft) warnOfUnsupported(c *clone) {
	for _, kind := range []string{tfconfig.StackFile, tfconfig.JSONUnitFile} {
		files := slices.DeleteFunc(slices.Clone(c.files), func(name string) bool {
			return path.Base(name) != kind || c.aside(path.Dir(name))
		})
		if why, fix := tfconfig.Unsupported(kind); len(files) > 0 {
			d.warn("Left out %s: each %s. %s", few(files), why, fix)
		}
	}
}

func (c *clone) hasUnitBelow(dir string) bool {
	return slices.ContainsFunc(c.files, func(name string) bool {
		return path.Base(name) == tfconfig.UnitFile && path.Dir(name) != dir && (dir == "." || strings.HasPrefix(name, dir+"/"))
	})
}

// dependencies returns the folders that a unit's own file names outright.
func dependencies(file *tfconfig.Block, dir string) (folders []string) {
	var written []hclsyntax.Expression
	for _, b := range file.OfKind("dependency", "dependencies") {
		if list, ok := b.Argument("paths").(*hclsyntax.TupleConsExpr); ok {
			written = append(written, list.Exprs...)
		} else if one := b.Argument("config_path"); one != nil {
			written = append(written, one)
		}
	}
	known := &hcl.EvalContext{Functions: map[string]function.Function{
		"get_terragrunt_dir": constant("."), "get_repo_root": constant(relative(dir, ".")),
	}}
	for _, expr := range written {
		value, problems := expr.Value(known)
		if !problems.HasErrors() && value.IsKnown() && !value.IsNull() && value.Type() == cty.String {
			folders = append(folders, path.Join(dir, value.AsString()))
		}
	}
	return folders
}

func constant(text string) function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(cty.String),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) { return cty.StringVal(text), nil },
	})
}

// dependsOn reports a unit that reads the other's outputs. Runs find that order by themselves, and no `after` may contradict it.
func (e Environment) dependsOn(other Environment) bool {
	return e.Terraform != nil && other.Terraform != nil && slices.Contains(e.Terraform.needs, other.Terraform.Dir)
}
