package risk

import (
	"bytes"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/policy"
)

//go:embed rules/*.yaml
var ruleFiles embed.FS

// builtin reads the rules that come with plangate. Its tests have read the same bytes, so it cannot fail.
var builtin = sync.OnceValue(func() (all []Rule) {
	files, _ := ruleFiles.ReadDir("rules")
	for _, file := range files {
		text, _ := ruleFiles.ReadFile("rules/" + file.Name())
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		var rules []Rule
		if err := decoder.Decode(&rules); err != nil {
			panic(fmt.Sprintf("%s: %v", file.Name(), err))
		}
		all = append(all, rules...)
	}
	return all
})

// BuiltinNames returns the names of the rules that come with plangate, sorted.
func BuiltinNames() (names []string) {
	for _, rule := range builtin() {
		names = append(names, rule.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Book is how a team's rules differ from the built-in ones. The zero Book has just those.
type Book struct {
	Rules   []Rule    `yaml:"rules"`
	Silence []Silence `yaml:"silence"`
}

// Silence keeps a rule from speaking, about the addresses that fit a pattern or, with none, about any.
type Silence struct {
	Rule      string   `yaml:"rule"`
	Addresses []string `yaml:"addresses"`
}

func (b Book) silences(rule, address string) bool {
	return slices.ContainsFunc(b.Silence, func(s Silence) bool {
		fits := func(pattern string) bool { return policy.Match(pattern, address) }
		return s.Rule == rule && (len(s.Addresses) == 0 || slices.ContainsFunc(s.Addresses, fits))
	})
}

// chapter is what a book has on one type of resource.
type chapter struct {
	forms      []*form
	attributes []string // the top-level ones that are read
	owner      bool     // some rule has the type under `with`
}

// form is a rule as it applies to one type.
type form struct {
	*Rule
	attributes []string
	reads      []int // indexes into the chapter's attributes
}

// identifiers are the attributes that usually tell an object from others of its type, whatever its address.
var identifiers = []string{"name", "bucket", "identifier", "cluster_identifier", "replication_group_id", "function_name", "domain_name", "metadata.name"}

// handles are the attributes by which one resource names another.
var handles = []string{"id", "name", "bucket", "arn", "project_id"}

var builtinChapters = sync.OnceValue(func() map[string]*chapter { return chaptersOf(builtin()) })

func (b Book) chapters() map[string]*chapter {
	if len(b.Rules) == 0 {
		return builtinChapters()
	}
	return chaptersOf(slices.Concat(builtin(), b.Rules))
}

func chaptersOf(rules []Rule) map[string]*chapter {
	chapters := map[string]*chapter{}
	open := func(resource string) *chapter {
		if chapters[resource] == nil {
			chapters[resource] = &chapter{}
			chapters[resource].index(identifiers)
		}
		return chapters[resource]
	}
	for _, rule := range rules {
		for resource, attributes := range rule.Resources {
			c := open(resource)
			c.forms = append(c.forms, &form{Rule: &rule, attributes: attributes, reads: c.index(rule.paths(resource))})
		}
		for _, resource := range rule.With {
			open(resource).owner = true
			open(resource).index(handles)
		}
	}
	return chapters
}

// index adds the first step of each path to the attributes that are read, and returns their places.
func (c *chapter) index(paths []string) (places []int) {
	for _, path := range paths {
		name, _, _ := strings.Cut(path, ".")
		if !slices.Contains(c.attributes, name) {
			c.attributes = append(c.attributes, name)
		}
		places = append(places, slices.Index(c.attributes, name))
	}
	return places
}
