package explain

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// These are the parts of a plan's configuration that tell what refers to what.
type (
	configModule struct {
		Resources []configResource `json:"resources"`
		Outputs   map[string]struct {
			Expression any `json:"expression"`
		} `json:"outputs"`
		Calls map[string]struct {
			Expressions attributes   `json:"expressions"`
			ForEach     any          `json:"for_each_expression"`
			Module      configModule `json:"module"`
		} `json:"module_calls"`
	}
	configResource struct {
		Address      string     `json:"address"`
		Mode         string     `json:"mode"`
		Expressions  attributes `json:"expressions"`
		ForEach      any        `json:"for_each_expression"`
		DependsOn    []string   `json:"depends_on"`
		Provisioners []struct {
			Type string `json:"type"`
		} `json:"provisioners"`
	}
)

func (e *explainer) addModule(module string, config configModule) {
	link := func(block, argument string, expression any) {
		e.graph.add(Link{Module: module, Block: block, Argument: argument, References: referencesIn(expression)})
	}
	for _, resource := range config.Resources {
		for name, expression := range resource.Expressions {
			link(resource.Address, name, expression)
		}
		link(resource.Address, "for_each", resource.ForEach)
		if resource.Mode == "data" { // it is read late, and so is unknown, if what it depends on changes
			e.graph.add(Link{Module: module, Block: resource.Address, Argument: "depends_on", References: resource.DependsOn})
		}
		for _, provisioner := range resource.Provisioners {
			e.provisioned[module+resource.Address] = append(e.provisioned[module+resource.Address], provisioner.Type)
		}
	}
	for name, output := range config.Outputs {
		link("output", name, output.Expression)
	}
	for name, call := range config.Calls {
		for variable, expression := range call.Expressions {
			link("module."+name, variable, expression)
		}
		link("module."+name, "for_each", call.ForEach)
		e.addModule(module+"module."+name+".", call.Module)
	}
}

// referencesIn reads an expression or a nested block. Terraform follows each reference with its beginnings, which are dropped.
func referencesIn(expression any) (references []string) {
	switch expression := expression.(type) {
	case []any:
		for _, block := range expression {
			references = append(references, referencesIn(block)...)
		}
	case attributes:
		for _, name := range slices.Sorted(maps.Keys(expression)) {
			if name != "constant_value" {
				references = append(references, referencesIn(expression[name])...)
			}
		}
		var previous string
		listed, _ := expression["references"].([]any)
		for _, entry := range listed {
			reference, _ := entry.(string)
			if reference != "" && !strings.HasPrefix(previous, reference+".") && !strings.HasPrefix(previous, reference+"[") {
				references = append(references, reference)
			}
			previous = reference
		}
	}
	return references
}

// graph knows the references of each argument, by the address of its block.
type graph struct {
	links    map[string]map[string]Link
	resolved map[[2]string][]source
}

// source is a managed resource from which a value comes. Key and attribute are empty where the reference names none.
type source struct{ resource, key, attribute string }

func newGraph() *graph {
	return &graph{links: map[string]map[string]Link{}, resolved: map[[2]string][]source{}}
}

func (g *graph) add(link Link) {
	block := link.Module + link.Block
	if g.links[block] == nil {
		g.links[block] = map[string]Link{}
	}
	link.References = slices.Concat(g.links[block][link.Argument].References, link.References)
	g.links[block][link.Argument] = link
}

// sets reports whether the code gives a block the argument.
func (g *graph) sets(block, argument string) bool {
	_, set := g.links[block][argument]
	return set
}

// sources follows an argument through variables, locals, outputs and data sources.
func (g *graph) sources(block, argument string) []source {
	key := [2]string{block, argument}
	found, known := g.resolved[key]
	if known {
		return found
	}
	g.resolved[key] = nil // ends a cycle
	link := g.links[block][argument]
	for _, reference := range link.References {
		found = append(found, g.follow(link, reference)...)
	}
	slices.SortFunc(found, func(a, b source) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.key, b.key), cmp.Compare(a.attribute, b.attribute))
	})
	g.resolved[key] = slices.Compact(found)
	return g.resolved[key]
}

// allSources is sources for every argument of a block.
func (g *graph) allSources(block string) (found []source) {
	for _, argument := range slices.Sorted(maps.Keys(g.links[block])) {
		found = append(found, g.sources(block, argument)...)
	}
	return found
}

// referenceStart captures the first two names, the second's key, and a third name.
var referenceStart = regexp.MustCompile(`^([^.\[]+)\.([^.\[]+)(` + keyPattern + `)?(?:\.([^.\[]+))?`)

func (g *graph) follow(from Link, reference string) []source {
	parts := referenceStart.FindStringSubmatch(reference)
	if parts == nil {
		return nil
	}
	name := parts[2]
	member := parts[4]
	switch kind := parts[1]; kind {
	case "var":
		return g.sources(strings.TrimSuffix(from.Module, "."), name)
	case "local":
		return g.sources(from.Module+"local", name)
	case "each":
		if name != "value" {
			return nil
		}
		return g.sources(from.Module+from.Block, "for_each")
	case "data":
		return g.allSources(from.Module + "data." + name + "." + member)
	case "module":
		outputs := from.Module + "module." + name + ".output"
		if member == "" {
			return g.allSources(outputs)
		}
		return g.sources(outputs, member)
	default:
		return []source{{resource: from.Module + kind + "." + name, key: parts[3], attribute: member}}
	}
}
