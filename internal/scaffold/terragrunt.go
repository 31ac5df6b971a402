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
func (d *Draft) findUnits(c *clone, modules map[string]*module) (units []Root) {
	for _, name := range c.files {
		dir := path.Dir(name)
		if path.Base(name) == "terragrunt.stack.hcl" && !c.aside(dir) {
			d.warn("%s generates its units, which plangate cannot run.", text(name))
		}
		if path.Base(name) != tfconfig.UnitFile || c.aside(dir) || stackValue.MatchString(c.read(name)) {
			continue
		}
		file, _ := tfconfig.Parse(name, []byte(c.read(name)))
		hasSource := slices.ContainsFunc(file.OfKind("terraform"), func(b *tfconfig.Block) bool { return b.Argument("source") != nil })
		if len(file.OfKind("include")) > 0 || (modules[dir] != nil || hasSource) && !c.hasUnitBelow(dir) {
			units = append(units, Root{Dir: dir, Tofu: c.pinsTofu(dir), label: label(dir), needs: d.dependencies(file, dir)})
		}
	}
	return units
}

func (c *clone) hasUnitBelow(dir string) bool {
	return slices.ContainsFunc(c.files, func(name string) bool {
		return path.Base(name) == tfconfig.UnitFile && path.Dir(name) != dir && (dir == "." || strings.HasPrefix(name, dir+"/"))
	})
}

// dependencies returns the folders that a unit's own file names.
func (d *Draft) dependencies(file *tfconfig.Block, dir string) (folders []string) {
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
		if problems.HasErrors() || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
			d.warn("The unit %s works out the path of a dependency. Add that unit's environment to its after.", text(dir))
			continue
		}
		folders = append(folders, path.Join(dir, value.AsString()))
	}
	return folders
}

func constant(text string) function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(cty.String),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) { return cty.StringVal(text), nil },
	})
}

// orderUnits puts each unit after those that it depends on.
func (d *Draft) orderUnits(all []Environment) {
	for i, env := range all {
		for _, first := range all {
			switch {
			case env.Terraform == nil || first.Terraform == nil || !slices.Contains(env.Terraform.needs, first.Terraform.Dir):
			case slices.Contains(all[i].After, first.Name):
			case comesAfter(all, first.Name, env.Name, map[string]bool{}):
				d.warn("%s depends on %s, which already comes after it. Check the after of both.", env.Name, first.Name)
			default:
				all[i].After = append(all[i].After, first.Name)
			}
		}
	}
}

func comesAfter(all []Environment, name, first string, seen map[string]bool) bool {
	if name == first || seen[name] {
		return name == first
	}
	seen[name] = true
	env := all[slices.IndexFunc(all, func(e Environment) bool { return e.Name == name })]
	return slices.ContainsFunc(env.After, func(before string) bool { return comesAfter(all, before, first, seen) })
}
