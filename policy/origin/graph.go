package origin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// ForEach is the argument that repeats a resource or a module. A dynamic block has its own, as in "ingress.for_each".
const ForEach = "for_each"

// Link is what one argument of a block refers to.
type Link struct {
	Module     string   // empty for the root, or such as "module.a.module.b."
	Block      string   // such as "aws_vpc.main", "data.aws_ami.debian" or "local"
	Argument   string   // after the nested blocks that it is in, such as "ingress.cidr_blocks"
	References []string // such as "aws_subnet.a[0].id"
}

// Source is a resource or a data source from which a value comes, or a local of which no link tells.
type Source struct {
	Resource  string
	Kind      string // such as "aws_vpc", "data.aws_vpc" or Local
	Key       string // empty if the reference names none
	Attribute string // likewise
}

// Local is the kind of a source that hides where its own value comes from.
const Local = "local"

// Graph knows the references of each argument.
type Graph struct {
	resources map[string]resource
	links     map[string][]Link // by block
	direct    map[argument][]Source
	managed   map[argument][]Source
}

type argument struct{ block, path string }

// NewGraph joins a plan's root module with the links that only the code has: those of locals and dynamic blocks.
func NewGraph(root Module, links []Link) *Graph {
	g := &Graph{
		resources: map[string]resource{}, links: map[string][]Link{},
		direct: map[argument][]Source{}, managed: map[argument][]Source{},
	}
	g.addModule("", root)
	for _, link := range links {
		g.add(link)
	}
	return g
}

func (g *Graph) add(link Link) {
	g.links[link.Module+link.Block] = append(g.links[link.Module+link.Block], link)
}

// givesTo reports whether the link's argument is the one at path, is inside it or holds it. The empty path is the whole block.
func (l Link) givesTo(path string) bool {
	inside := func(inner, outer string) bool {
		rest, found := strings.CutPrefix(inner, outer)
		return found && (rest == "" || rest[0] == '.')
	}
	return path == "" || inside(l.Argument, path) || inside(path, l.Argument)
}

// Sets reports whether the code gives a block the argument.
func (g *Graph) Sets(block, path string) bool {
	return slices.ContainsFunc(g.links[block], func(link Link) bool { return link.givesTo(path) })
}

// Sources follows an argument through variables, locals and outputs. With an empty path, it follows every argument.
func (g *Graph) Sources(block, path string) []Source {
	return once(g.direct, argument{block, path}, func() (found []Source) {
		for _, link := range g.links[block] {
			if !link.givesTo(path) {
				continue
			}
			for _, reference := range link.References {
				found = append(found, g.follow(link, reference)...)
			}
		}
		return found
	})
}

// Managed goes on through data sources, and returns only managed resources.
func (g *Graph) Managed(block, path string) []Source {
	return once(g.managed, argument{block, path}, func() (found []Source) {
		for _, s := range g.Sources(block, path) {
			if strings.HasPrefix(s.Kind, "data.") {
				found = append(found, g.Managed(s.Resource, "")...)
			} else if s.Kind != Local {
				found = append(found, s)
			}
		}
		return found
	})
}

// once remembers what find returns, in order and without repeats.
func once(known map[argument][]Source, key argument, find func() []Source) []Source {
	if found, ok := known[key]; ok {
		return found
	}
	known[key] = nil // ends a cycle
	found := find()
	slices.SortFunc(found, func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Attribute, b.Attribute))
	})
	known[key] = slices.Compact(found)
	return known[key]
}

const keyPattern = `\[(?:\d+|"(?:[^"\\]|\\.)*")\]`

var instanceKey = regexp.MustCompile(keyPattern)

// Keys returns the keys of an instance's modules and its own, with their brackets.
func Keys(address string) []string { return instanceKey.FindAllString(address, -1) }

// referenceStart captures the first two names, the second's key, and a third name.
var referenceStart = regexp.MustCompile(`^([^.\[]+)\.([^.\[]+)(` + keyPattern + `)?(?:\.([^.\[]+))?`)

func (g *Graph) follow(from Link, reference string) []Source {
	parts := referenceStart.FindStringSubmatch(reference)
	if parts == nil {
		return nil
	}
	kind := parts[1]
	name := parts[2]
	member := parts[4]
	switch {
	case kind == "var":
		return g.Sources(strings.TrimSuffix(from.Module, "."), name)
	case kind == Local && g.Sets(from.Module+Local, name):
		return g.Sources(from.Module+Local, name)
	case kind == "each" && name == "value":
		return g.Sources(from.Module+from.Block, ForEach)
	case kind == "each", kind == "count", kind == "path", kind == "terraform":
		return nil
	case kind == "module":
		return g.Sources(from.Module+"module."+name+".output", member)
	case kind == "data":
		return []Source{{Resource: from.Module + "data." + name + "." + member, Kind: "data." + name}}
	default:
		return []Source{{Resource: from.Module + kind + "." + name, Kind: kind, Key: parts[3], Attribute: member}}
	}
}
