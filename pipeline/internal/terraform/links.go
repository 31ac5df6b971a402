package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/explain"
	"github.com/plangate/plangate/policy/origin"
)

// links returns the references that a plan's JSON lacks: those of locals, of dynamic blocks and of replace_triggered_by.
func (r Root) links() (links []origin.Link) {
	for _, m := range r.modules() {
		links = append(links, m.links()...)
	}
	return links
}

func (m *module) links() (links []origin.Link) {
	link := func(block, argument string, expr hclsyntax.Expression) {
		links = append(links, origin.Link{Module: m.prefix, Block: block, Argument: argument, References: references(expr)})
	}
	for _, locals := range m.OfKind("locals") {
		for _, local := range locals.Arguments {
			link(origin.Local, local.Name, local.Expr)
		}
	}
	for _, resource := range m.OfKind("resource", "data") {
		address := strings.TrimPrefix(resource.Address(), "resource.")
		for _, block := range resource.Blocks {
			if !slices.Contains(metaArguments, block.Kind) {
				links = append(links, nesting{module: m.prefix, resource: address}.links(block)...)
			}
		}
		for _, lifecycle := range resource.OfKind("lifecycle") {
			link(address, explain.TriggerArgument, lifecycle.Argument(explain.TriggerArgument))
		}
	}
	return links
}

// nesting is where a nested block is.
type nesting struct {
	module, resource string
	path             string              // of the blocks around it, such as "rule."
	iterators        map[string][]string // what the dynamic ones among them go over
}

func (n nesting) links(block *tfconfig.Block) (links []origin.Link) {
	n.path += blockName(block) + "."
	bodies := []*tfconfig.Block{block}
	if block.Kind == "dynamic" {
		forEach := n.link(origin.ForEach, block.Argument(origin.ForEach))
		links = append(links, forEach)
		iterators := map[string][]string{}
		maps.Copy(iterators, n.iterators)
		iterators[cmp.Or(append(references(block.Argument("iterator")), blockName(block))...)] = forEach.References
		n.iterators = iterators
		bodies = block.OfKind("content")
	}
	for _, body := range bodies {
		for _, argument := range body.Arguments {
			links = append(links, n.link(argument.Name, argument.Expr))
		}
		for _, inner := range body.Blocks {
			links = append(links, n.links(inner)...)
		}
	}
	return links
}

// link takes a reference to an iterator for one to all that it goes over.
func (n nesting) link(argument string, expr hclsyntax.Expression) origin.Link {
	link := origin.Link{Module: n.module, Block: n.resource, Argument: n.path + argument}
	for _, reference := range references(expr) {
		name, _, _ := strings.Cut(policy.ResourceOf(reference), ".")
		if over, isIterator := n.iterators[name]; isIterator {
			link.References = append(link.References, over...)
		} else {
			link.References = append(link.References, reference)
		}
	}
	return link
}

// blockName is the name of the blocks that a nested block stands for.
func blockName(block *tfconfig.Block) string {
	if block.Kind == "dynamic" {
		return strings.Join(block.Labels, "")
	}
	return block.Kind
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
