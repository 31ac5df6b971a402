package risk

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/policy"
)

// Rule is one way in which a change can be for the worse. docs/risks.md describes its keys.
// Built-in rules that share a name are one rule, spelled for resources of different shapes.
type Rule struct {
	Name      string           `yaml:"name"`
	Kind      policy.RiskKind  `yaml:"kind"`
	Resources map[string]Words `yaml:"resources"` // the attributes to judge, by type
	Each      string           `yaml:"each"`
	When      When             `yaml:"when"`
	Values    Words            `yaml:"values"`
	If        Conditions       `yaml:"if"`
	Unless    Conditions       `yaml:"unless"`
	Existing  bool             `yaml:"existing"`
	Of        Words            `yaml:"of"`
	With      Words            `yaml:"with"`
	MadeBy    Words            `yaml:"made_by"`
	Scope     Words            `yaml:"scope"`
	Ports     Ports            `yaml:"ports"`
	Says      string           `yaml:"says"`
	Detail    string           `yaml:"detail"`
}

// Conditions are patterns by attribute.
type Conditions map[string]Words

// Words is a list, which YAML may give as its one entry.
type Words []string

// UnmarshalYAML takes each word as it was typed.
func (w *Words) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*w = Words{n.Value}
		return nil
	}
	return n.Decode((*[]string)(w))
}

// When names a judge.
type When string

// The judges.
const (
	becomes      When = "becomes"
	stopsBeing   When = "stops_being"
	loses        When = "loses"
	falls        When = "falls"
	rises        When = "rises"
	changes      When = "changes"
	created      When = "created"
	deleted      When = "deleted"
	expires      When = "expires"
	opens        When = "opens"
	grants       When = "grants"
	stopsDenying When = "stops_denying"
)

var judges = map[When]func(comparison) []finding{
	becomes:      comparison.becomes,
	stopsBeing:   separately(comparison.stopsBeing),
	loses:        comparison.loses,
	falls:        separately(comparison.falls),
	rises:        separately(comparison.rises),
	changes:      separately(comparison.changes),
	created:      comparison.created,
	deleted:      comparison.deleted,
	expires:      comparison.expires,
	opens:        comparison.opens,
	grants:       comparison.grants,
	stopsDenying: comparison.stopsDenying,
}

func separately(judge func(comparison) []finding) func(comparison) []finding {
	return func(c comparison) []finding { return c.byAttribute(judge) }
}

// Whens returns the values that When can have.
func Whens() []When { return slices.Sorted(maps.Keys(judges)) }

var (
	nameShape = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	typeShape = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	pathShape = regexp.MustCompile(`^/?[A-Za-z_][\w-]*(\.[^.\[\]*\s]*[^.\[\]*\s\d][^.\[\]*\s]*)*$`)
)

// Check says what is wrong with r, if anything.
func (r *Rule) Check() error {
	detail := strings.NewReplacer("{before}", "", "{after}", "").Replace(r.Detail)
	switch {
	case !nameShape.MatchString(r.Name):
		return errors.New("`name` takes lower-case letters, digits and dashes, such as queue-retention")
	case !slices.Contains(policy.RiskKinds, r.Kind):
		return fmt.Errorf("`kind` must be one of %v", policy.RiskKinds)
	case judges[r.When] == nil:
		return fmt.Errorf("`when` must be one of %v", Whens())
	case len(r.Resources) == 0:
		return errors.New("`resources` must give a type and its attribute, such as aws_instance: monitoring")
	case len(r.Values) == 0 && slices.Contains([]When{becomes, stopsBeing, loses}, r.When):
		return fmt.Errorf("`when: %s` needs `values`; write \"*\" for any value", r.When)
	case len(r.Values) > 0 && slices.Contains([]When{changes, created, expires, stopsDenying}, r.When):
		return fmt.Errorf("`when: %s` takes no `values`; narrow it with `if` or `unless`", r.When)
	case len(r.With) > 0 && len(r.Of) == 0:
		return errors.New("`with` needs `of`, the attribute that names that resource")
	case strings.TrimSpace(r.Says) == "":
		return errors.New("`says` must finish a sentence about the resource, such as \"turns off monitoring\"")
	case strings.ContainsAny(r.Says+detail, "{}"):
		return errors.New("only `detail` can hold values, as {before} and {after}")
	}
	return r.checkPaths()
}

func (r *Rule) checkPaths() error {
	for _, resource := range slices.Sorted(maps.Keys(r.Resources)) {
		if !typeShape.MatchString(resource) {
			return fmt.Errorf("%q is not a type of resource, such as aws_instance", resource)
		}
		if len(r.Resources[resource]) == 0 {
			return fmt.Errorf("%s needs an attribute to judge", resource)
		}
		for _, path := range r.paths(resource) {
			if !pathShape.MatchString(path) {
				return fmt.Errorf("%q is not an attribute; join names with dots and leave out indexes, as in versioning.enabled", path)
			}
		}
	}
	return nil
}

// paths returns all that r reads in a resource of one type, from its top.
func (r *Rule) paths(resource string) []string {
	paths := slices.Concat(r.Resources[resource], r.Scope, r.Ports.paths(),
		slices.Sorted(maps.Keys(r.If)), slices.Sorted(maps.Keys(r.Unless)))
	for i, path := range paths {
		paths[i] = r.fromTop(path)
	}
	return append(paths, r.Of...)
}

func (r *Rule) fromTop(path string) string {
	if absolute, ok := strings.CutPrefix(path, "/"); ok || r.Each == "" {
		return absolute
	}
	return r.Each + "." + path
}

// rank returns the place of the first pattern that text fits, or -1. Case is ignored, and \* stands for a star alone.
func (w Words) rank(text string) int {
	text = strings.ToLower(text)
	return slices.IndexFunc(w, func(pattern string) bool {
		if pattern == `\*` {
			return text == "*"
		}
		return policy.Match(strings.ToLower(pattern), text)
	})
}

func (w Words) match(text string) bool { return w.rank(text) >= 0 }
