package risk

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/tidwall/gjson"
)

// configuration traces an unknown value to the resources that it comes from.
type configuration struct {
	root string // the JSON of the root module, until it is needed
	// definitions has each resource, each variable that a module is given and each module's output, by address.
	definitions map[string]definition
}

type definition struct {
	module string // where its references are written, as "module.a."
	body   gjson.Result
}

// origin is a resource that an expression depends on, or whatever else the plan cannot see through, such as a local.
type origin struct {
	address string
	kind    string // aws_vpc, data.aws_vpc or local
}

// Configure gives the review the JSON of the configuration's root_module.
func (r *Review) Configure(rootModule []byte) { r.configuration.root = string(rootModule) }

var instanceKey = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|\[\d+\]`)

func (c *configuration) define(module string, body gjson.Result) {
	for _, resource := range body.Get("resources").Array() {
		c.definitions[module+resource.Get("address").Str] = definition{module: module, body: resource}
	}
	for name, output := range body.Get("outputs").Map() {
		c.definitions[module+name] = definition{module: module, body: output.Get("expression")}
	}
	for name, call := range body.Get("module_calls").Map() {
		inner := module + "module." + name + "."
		for variable, argument := range call.Get("expressions").Map() {
			c.definitions[inner+"var."+variable] = definition{module: module, body: argument}
		}
		c.define(inner, call.Get("module"))
	}
}

// origins returns where an attribute's value comes from, and whether the configuration sets it at all.
// If it is set and has none, it is null, and the provider picks the value.
func (c *configuration) origins(address, path string) (origins []origin, written bool) {
	if c.definitions == nil {
		c.definitions = map[string]definition{}
		c.define("", gjson.Parse(c.root))
	}
	resource, ok := c.definitions[policy.ResourceOf(address)]
	if !ok {
		return []origin{{kind: "unknown"}}, true
	}
	expressions := expressionsAt(resource.body.Get("expressions"), path)
	t := trace{configuration: c, seen: map[string]bool{}}
	for _, expression := range expressions {
		t.follow(resource.module, expression, resource.body.Get("for_each_expression"))
	}
	return t.found, len(expressions) > 0
}

// expressionsAt goes down through blocks. An expression on the way stands for all that is below it.
func expressionsAt(body gjson.Result, path string) (found []gjson.Result) {
	name, rest, _ := strings.Cut(path, ".")
	inner := body.Get(gjson.Escape(name))
	switch {
	case !inner.Exists():
		return nil
	case inner.IsObject():
		return []gjson.Result{inner}
	}
	for _, nested := range inner.Array() {
		if rest != "" {
			found = append(found, expressionsAt(nested, rest)...)
		}
	}
	return found
}

type trace struct {
	*configuration
	seen  map[string]bool
	found []origin
}

func (t *trace) follow(module string, expression, forEach gjson.Result) {
	var references []string
	for _, reference := range expression.Get("references").Array() {
		references = append(references, policy.ResourceOf(reference.Str))
	}
	for _, reference := range references {
		// Terraform lists a.b beside a.b.c.
		if !slices.ContainsFunc(references, func(other string) bool { return strings.HasPrefix(other, reference+".") }) {
			t.reference(module, strings.Split(reference, "."), forEach)
		}
	}
}

func (t *trace) reference(module string, steps []string, forEach gjson.Result) {
	upTo := func(n int) string { return strings.Join(steps[:min(n, len(steps))], ".") }
	switch {
	case slices.Contains([]string{"count", "path", "terraform"}, steps[0]), upTo(2) == "each.key":
	case steps[0] == "each" && forEach.Exists():
		t.follow(module, forEach, gjson.Result{})
	case steps[0] == "var":
		t.through(module + upTo(2))
	case steps[0] == "module" && len(steps) > 2:
		t.through(module + upTo(3))
	case steps[0] == "data":
		t.found = append(t.found, origin{address: module + upTo(3), kind: upTo(2)})
	default:
		t.found = append(t.found, origin{address: module + upTo(2), kind: steps[0]})
	}
}

// through follows a variable or an output. One that nothing defines is a root's variable or has its default, and is known.
func (t *trace) through(address string) {
	if d, ok := t.definitions[address]; ok && !t.seen[address] {
		t.seen[address] = true
		t.follow(d.module, d.body, gjson.Result{})
	}
}

// HasUnknowns reports whether the configuration could bear on a change that has been added.
func (r *Review) HasUnknowns() bool {
	return slices.ContainsFunc(r.waiting, func(c comparison) bool {
		return len(c.unknownPaths(slices.Concat(c.attributes, c.Ports.paths())...)) > 0
	})
}
