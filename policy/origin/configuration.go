package origin

import "strings"

// Module is the part of a plan's configuration that tells what refers to what.
type Module struct {
	Resources []resource `json:"resources"`
	Outputs   map[string]struct {
		Expression any `json:"expression"`
	} `json:"outputs"`
	Calls map[string]struct {
		Expressions map[string]any `json:"expressions"`
		ForEach     any            `json:"for_each_expression"`
		Module      Module         `json:"module"`
	} `json:"module_calls"`
}

type resource struct {
	Address      string         `json:"address"`
	Mode         string         `json:"mode"`
	Expressions  map[string]any `json:"expressions"`
	ForEach      any            `json:"for_each_expression"`
	DependsOn    []string       `json:"depends_on"`
	Provisioners []struct {
		Type string `json:"type"`
	} `json:"provisioners"`
}

func (g *Graph) addModule(prefix string, module Module) {
	link := func(block, argument string, expression any) {
		g.addExpression(Link{Module: prefix, Block: block, Argument: argument}, expression)
	}
	for _, r := range module.Resources {
		g.resources[prefix+r.Address] = r
		for name, expression := range r.Expressions {
			link(r.Address, name, expression)
		}
		link(r.Address, ForEach, r.ForEach)
		if r.Mode == "data" { // it is read late, and so is unknown, if what it depends on changes
			g.add(Link{Module: prefix, Block: r.Address, Argument: "depends_on", References: r.DependsOn})
		}
	}
	for name, output := range module.Outputs {
		link("output", name, output.Expression)
	}
	for name, call := range module.Calls {
		for variable, expression := range call.Expressions {
			link("module."+name, variable, expression)
		}
		link("module."+name, ForEach, call.ForEach)
		g.addModule(prefix+"module."+name+".", call.Module)
	}
}

// addExpression reads an expression, a nested block or a list of such blocks.
func (g *Graph) addExpression(at Link, expression any) {
	switch expression := expression.(type) {
	case []any:
		for _, block := range expression {
			fields, _ := block.(map[string]any)
			g.addBlock(at, fields)
		}
	case map[string]any:
		at.References = referencesIn(expression)
		if _, constant := expression["constant_value"]; constant || len(at.References) > 0 || len(expression) == 0 {
			g.add(at)
		} else {
			g.addBlock(at, expression)
		}
	}
}

func (g *Graph) addBlock(at Link, fields map[string]any) {
	for name, expression := range fields {
		g.addExpression(Link{Module: at.Module, Block: at.Block, Argument: at.Argument + "." + name}, expression)
	}
}

// referencesIn drops the beginnings with which Terraform follows each reference.
func referencesIn(expression map[string]any) (references []string) {
	var previous string
	listed, _ := expression["references"].([]any)
	for _, entry := range listed {
		reference, _ := entry.(string)
		if reference != "" && !strings.HasPrefix(previous, reference+".") && !strings.HasPrefix(previous, reference+"[") {
			references = append(references, reference)
		}
		previous = reference
	}
	return references
}

// Declares reports whether the configuration has the resource.
func (g *Graph) Declares(address string) bool {
	_, declared := g.resources[address]
	return declared
}

// Provisioners returns the types of a resource's provisioners, which is all that a plan says of them for certain.
func (g *Graph) Provisioners(address string) (types []string) {
	for _, provisioner := range g.resources[address].Provisioners {
		types = append(types, provisioner.Type)
	}
	return types
}
