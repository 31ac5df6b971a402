package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/explain"
)

// module is one call of a module, or the root.
type module struct {
	*tfconfig.Block

	prefix string // of the addresses in it, such as "module.a."
	dir    string
	// given reports whether the caller gives a variable a value other than null, and whether it names the variable at all.
	given func(variable string) (hasValue, named bool)
}

// explain reads a plan's JSON once more from its start, beside the code.
func (r Root) explain(ctx context.Context, plan *policy.Plan, text io.Reader) error {
	file, rewinds := text.(io.Seeker)
	if !rewinds {
		return errors.New("the plan's JSON cannot be read twice")
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return explain.Plan(plan, text, r.code(ctx))
}

// code reads what a plan's JSON leaves out of the configuration. What cannot be read is Terraform's to report.
func (r Root) code(ctx context.Context) explain.Code {
	code := explain.Code{
		Provisioners: map[string][]policy.Provisioner{}, Inventory: r.Inventory,
		Arguments: policy.Arguments{}, SettledArguments: r.SettledArguments, Computed: r.computed(ctx),
	}
	for _, m := range r.modules() {
		code.Links = append(code.Links, m.links()...)
		m.addProvisioners(code.Provisioners, r.Mask)
		m.addArguments(code.Arguments)
	}
	return code
}

// manifestEntry is a module that init has found or downloaded.
type manifestEntry struct {
	Key string // the names of the calls that lead to it, such as "a.b"
	Dir string
}

func (r Root) manifest() []manifestEntry {
	var manifest struct{ Modules []manifestEntry }
	_ = json.Unmarshal(readRegular(filepath.Join(r.WorkDir(), ".terraform", "modules", "modules.json")), &manifest) // there may be none
	return manifest.Modules
}

// modules returns the root, and each module that it calls, however deep.
func (r Root) modules() []*module {
	dirs := map[string]string{}
	for _, entry := range r.manifest() {
		dirs[entry.Key] = entry.Dir
	}
	parsed := map[string]*tfconfig.Block{}
	var all []*module
	var visit func(key string, m *module)
	visit = func(key string, m *module) {
		if parsed[m.dir] == nil {
			parsed[m.dir], _ = tfconfig.Read(m.dir, r.isOpenTofu())
		}
		m.Block = parsed[m.dir]
		all = append(all, m)
		for _, call := range m.OfKind("module") {
			name := strings.Join(call.Labels, "")
			inner := strings.TrimPrefix(key+"."+name, ".")
			if dir := dirs[inner]; dir != "" && inner != key {
				delete(dirs, inner) // an override file may name the call again
				if !filepath.IsAbs(dir) {
					dir = filepath.Join(r.WorkDir(), dir)
				}
				visit(inner, &module{prefix: m.prefix + "module." + name + ".", dir: dir, given: m.gives(name)})
			}
		}
	}
	variables := r.givenVariables()
	visit("", &module{dir: r.WorkDir(), given: func(name string) (bool, bool) {
		return len(variables[name]) > 0, len(variables[name]) > 0
	}})
	return all
}

// links returns the references that the JSON lacks: those of locals, of dynamic blocks and of replace_triggered_by.
func (m *module) links() (links []explain.Link) {
	link := func(block, argument string, references []string) {
		links = append(links, explain.Link{Module: m.prefix, Block: block, Argument: argument, References: references})
	}
	for _, locals := range m.OfKind("locals") {
		for _, local := range locals.Arguments {
			link("local", local.Name, references(local.Expr))
		}
	}
	for _, resource := range m.OfKind("resource", "data") {
		address := strings.TrimPrefix(resource.Address(), "resource.")
		for _, block := range resource.Blocks {
			if !slices.Contains(metaArguments, block.Kind) {
				link(address, blockName(block), blockReferences(block))
			}
		}
		for _, lifecycle := range resource.OfKind("lifecycle") {
			link(address, explain.TriggerArgument, references(lifecycle.Argument(explain.TriggerArgument)))
		}
	}
	return links
}

// blockName is the name of the blocks that a nested block stands for.
func blockName(block *tfconfig.Block) string {
	if block.Kind == "dynamic" {
		return strings.Join(block.Labels, "")
	}
	return block.Kind
}

func blockReferences(block *tfconfig.Block) (all []string) {
	for _, argument := range block.Arguments {
		all = append(all, references(argument.Expr)...)
	}
	for _, inner := range block.Blocks {
		all = append(all, blockReferences(inner)...)
	}
	return all
}

// references spells what an expression refers to as a plan's JSON would.
func references(expr hclsyntax.Expression) (all []string) {
	if expr == nil {
		return nil
	}
	for _, traversal := range expr.Variables() {
		all = append(all, spellTraversal(traversal))
	}
	return all
}

func spellTraversal(traversal hcl.Traversal) string {
	var text strings.Builder
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			text.WriteString(step.Name)
		case hcl.TraverseAttr:
			text.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				fmt.Fprintf(&text, "[%q]", step.Key.AsString())
			} else if step.Key.Type() == cty.Number {
				fmt.Fprintf(&text, "[%s]", step.Key.AsBigFloat().Text('f', -1))
			}
		}
	}
	return text.String()
}
