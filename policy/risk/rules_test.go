package risk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/policy"
)

// testCase is a change to one resource, and what is said of it.
type testCase struct {
	Type      string         `yaml:"type"`
	Both      map[string]any `yaml:"both"` // what the change leaves as it is
	Before    map[string]any `yaml:"before"`
	After     map[string]any `yaml:"after"`
	Unknown   any            `yaml:"unknown"`
	Sensitive any            `yaml:"sensitive"`
	Replace   bool           `yaml:"replace"`
	Address   string         `yaml:"address"`
	Beside    []testCase     `yaml:"beside"`        // the plan's other resources
	Root      any            `yaml:"configuration"` // its root_module
	Says      Words          `yaml:"says"`          // nothing, if it is left out
	Swap      bool           `yaml:"swap"`          // the reverse change is a risk too
}

func (c testCase) address() string { return cmp.Or(c.Address, c.Type+".it") }

func (c testCase) actions() []string {
	switch {
	case c.Before == nil && c.After == nil:
		return []string{"no-op"}
	case c.Before == nil:
		return []string{"create"}
	case c.After == nil:
		return []string{"delete"}
	case c.Replace:
		return []string{"delete", "create"}
	default:
		return []string{"update"}
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it came from YAML
	return string(text)
}

// side takes the value of a key that ends in ~ for a document, which a plan has as a string of JSON.
func (c testCase) side(own, other map[string]any) string {
	if own == nil && other != nil {
		return "null"
	}
	whole := map[string]any{}
	for _, part := range []map[string]any{c.Both, own} {
		for key, value := range part {
			if name, isDocument := strings.CutSuffix(key, "~"); isDocument {
				whole[name] = encode(value)
			} else {
				whole[key] = value
			}
		}
	}
	return encode(whole)
}

func (c testCase) risks(books ...Book) []policy.Risk {
	review := NewReview(books...)
	for i, r := range append([]testCase{c}, c.Beside...) {
		if i > 0 {
			r.Address = cmp.Or(r.Address, fmt.Sprint(r.Type, ".other", i))
		}
		review.Add(policy.Change{Address: r.address(), Actions: r.actions()}, Resource{
			Type: r.Type, Data: r.Type == documentType, Before: r.side(r.Before, r.After), After: r.side(r.After, r.Before),
			AfterUnknown: encode(r.Unknown), AfterSensitive: encode(r.Sensitive),
		})
	}
	review.Configure([]byte(encode(c.Root)))
	return review.Risks()[c.address()]
}

func (c testCase) says(rule string) (texts []string) {
	for _, risk := range c.risks() {
		if risk.Rule == rule {
			texts = append(texts, risk.Text)
		}
	}
	return texts
}

// readCases returns the cases in testdata, by rule.
func readCases(t *testing.T) map[string][]testCase {
	t.Helper()
	cases := map[string][]testCase{}
	files, _ := filepath.Glob("testdata/*.yaml")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		if err := decoder.Decode(&cases); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
	}
	return cases
}

// Whatever fires is also tried backwards, and with the danger there before, when it has to be quiet.
func TestRules(t *testing.T) {
	for rule, cases := range readCases(t) {
		if !slices.Contains(BuiltinNames(), rule) {
			t.Errorf("there are cases for %s, but no such rule", rule)
		}
		for i, c := range cases {
			if got := c.says(rule); !slices.Equal(got, c.Says) {
				t.Errorf("%s, case %d: says %q, want %q", rule, i+1, got, c.Says)
			}
			if len(c.Says) == 0 || c.Unknown != nil {
				continue
			}
			reverse := c
			reverse.Before = c.After
			reverse.After = c.Before
			if got := reverse.says(rule); len(got) > 0 != c.Swap {
				t.Errorf("%s, case %d, backwards: says %q", rule, i+1, got)
			}
			already := c
			already.Before = c.After
			already.Replace = true
			if got := already.says(rule); len(got) > 0 {
				t.Errorf("%s, case %d, when it was so already: says %q", rule, i+1, got)
			}
		}
	}
}

func TestEveryRuleIsSoundAndHasACaseThatFires(t *testing.T) {
	cases := readCases(t)
	for _, rule := range builtin() {
		if err := rule.Check(); err != nil {
			t.Errorf("%s: %v", rule.Name, err)
		}
		fires := func(c testCase) bool {
			return c.Unknown == nil && slices.ContainsFunc(c.says(rule.Name), func(string) bool { return rule.Resources[c.Type] != nil }) &&
				(c.After == nil) == (rule.When == deleted)
		}
		if !slices.ContainsFunc(cases[rule.Name], fires) {
			t.Errorf("%s needs a case in testdata that fires for one of %v", rule.Name, rule.Resources)
		}
	}
}

func TestABookAddsAndSilences(t *testing.T) {
	change := testCase{
		Type: "aws_instance", Address: `module.ci.aws_instance.runner["a"]`,
		Before: map[string]any{"instance_type": "t3.small", "monitoring": true},
		After:  map[string]any{"instance_type": "t3.large", "monitoring": false},
	}
	own := Rule{
		Name: "unwatched", Kind: policy.RiskProtection, Resources: map[string]Words{"aws_instance": {"monitoring"}},
		When: stopsBeing, Values: Words{"true"}, Says: "turns off monitoring",
	}
	for want, book := range map[string]Book{
		"unwatched aws-instance-restart": {Rules: []Rule{own}},
		"unwatched":                      {Rules: []Rule{own}, Silence: []Silence{{Rule: "aws-instance-restart"}}},
		"aws-instance-restart":           {Silence: []Silence{{Rule: "aws-instance-restart", Addresses: []string{"module.web.*"}}}},
		"":                               {Silence: []Silence{{Rule: "aws-instance-restart", Addresses: []string{"module.ci.*"}}}},
	} {
		var rules []string
		for _, risk := range change.risks(book) {
			rules = append(rules, risk.Rule)
		}
		if got := strings.Join(rules, " "); got != want {
			t.Errorf("%+v: got %q, want %q", book, got, want)
		}
	}
}
