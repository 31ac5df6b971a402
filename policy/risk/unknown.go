package risk

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

// configuration tells why a value is unknown. It is read only if a rule needs such a value.
type configuration struct {
	root      []byte // the JSON of the root module
	links     func() []origin.Link
	read      *origin.Graph
	unsettled map[string]bool // the resources and data sources that have something unknown
}

// Configure gives the review the JSON of the configuration's root_module.
func (r *Review) Configure(rootModule []byte) { r.configuration.root = slices.Clone(rootModule) }

// SeeCode lets the review ask for the references that a plan leaves out, so that it sees through locals and dynamic blocks.
func (r *Review) SeeCode(links func() []origin.Link) { r.configuration.links = links }

// HasUnknowns reports whether the configuration could bear on a change that has been added.
func (r *Review) HasUnknowns() bool {
	return slices.ContainsFunc(r.waiting, func(c comparison) bool {
		return len(c.unknownPaths(slices.Concat(c.attributes, c.Ports.paths())...)) > 0
	})
}

func (c *configuration) graph() *origin.Graph {
	if c.read != nil {
		return c.read
	}
	var root origin.Module
	if json.Unmarshal(c.root, &root, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		root = origin.Module{} // it declares nothing, so all that is unknown is said
	}
	var links []origin.Link
	if c.links != nil {
		links = c.links()
	}
	c.read = origin.NewGraph(root, links)
	return c.read
}

// causes returns those of an argument's sources that can have made it unknown.
func (c *configuration) causes(address, path string) []origin.Source {
	return slices.DeleteFunc(slices.Clone(c.graph().Sources(policy.ResourceOf(address), path)), func(s origin.Source) bool {
		return s.Kind != origin.Local && !c.unsettled[s.Resource]
	})
}

// repeatsOverUnknown reports whether an argument is in a dynamic block whose for_each may be unknown.
func (c *configuration) repeatsOverUnknown(address, path string) bool {
	blocks := ""
	for name := range strings.SplitSeq(path, ".") {
		blocks += name + "."
		if len(c.causes(address, blocks+origin.ForEach)) > 0 {
			return true
		}
	}
	return false
}

// unknownPaths returns, from the object's top, those of the paths that lead to something unknown.
func (c comparison) unknownPaths(paths ...string) (unknown []string) {
	if !marked(c.top.marks) {
		return nil
	}
	for _, path := range paths {
		if slices.ContainsFunc(c.blocks(), func(b block) bool { return anyUnknown(b.at(path)) }) {
			unknown = append(unknown, c.fromTop(path))
		}
	}
	return unknown
}

// doubt is a finding if one of the paths is unknown, and the configuration does not show that to be harmless.
func (c comparison) doubt(paths ...string) []finding {
	for _, path := range c.unknownPaths(paths...) {
		if c.couldBeAnything(path) {
			return []finding{{unknown: path}}
		}
	}
	return nil
}

func (c comparison) couldBeAnything(path string) bool {
	config := &c.plan.configuration
	resource := policy.ResourceOf(c.address)
	causes := config.causes(c.address, path)
	switch {
	case !config.graph().Declares(resource):
		return true
	case len(causes) > 0:
		return slices.ContainsFunc(causes, func(s origin.Source) bool { return !c.MadeBy.match(s.Kind) })
	case config.graph().Sets(resource, path):
		// Such a block hides even its constants. Anywhere else the argument is null, and the provider picks its value.
		return config.repeatsOverUnknown(c.address, path)
	default:
		return c.looksDynamic(path)
	}
}

// looksDynamic judges what is unknown though nothing sets it. Either the provider picks it, as providers mostly do
// on a create, or it is in a dynamic block, which a plan's configuration leaves out.
func (c comparison) looksDynamic(path string) bool {
	name, _, nested := strings.Cut(path, ".")
	switch {
	case c.kind == policy.Update:
		return nested || c.wasBlock(path)
	case c.When == expires: // no provider makes up an expiry
		return nested && !c.Existing
	default:
		return (c.When == opens || c.When == grants) && !anyUnknown(c.top.at(name))
	}
}

// wasBlock reports whether a path from the object's top led to a nested block.
func (c comparison) wasBlock(path string) bool {
	return c.existed && slices.ContainsFunc(c.earlier[0].top.at(path), value.isObject)
}
