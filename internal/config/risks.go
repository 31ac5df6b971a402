package config

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy/risk"
)

// Risks are a team's own rules, and the rules that it does not want to hear from.
type Risks struct {
	Rules   []risk.Rule `yaml:"rules"`
	Silence []Silence   `yaml:"silence"`
}

// Silence is a [risk.Silence] that can be written as the rule's name alone.
type Silence risk.Silence

func (Silence) shorthand() string { return "rule" }

// Book is what a plan is reviewed with.
func (r Risks) Book() risk.Book {
	book := risk.Book{Rules: r.Rules}
	for _, s := range r.Silence {
		book.Silence = append(book.Silence, risk.Silence(s))
	}
	return book
}

func (e *Environment) checkRisks(where lines, at string) error {
	if len(e.Risks.Rules) == 0 && len(e.Risks.Silence) == 0 {
		return nil
	}
	names := risk.BuiltinNames()
	for i, rule := range e.Risks.Rules {
		if err := rule.Check(); err != nil {
			return where.mistakeIn(at+".risks.rules", i, "%v", err)
		}
		if slices.Contains(names, rule.Name) {
			return where.mistakeIn(at+".risks.rules", i, "there is a rule called %s already; give this one another name", rule.Name)
		}
		names = append(names, rule.Name)
	}
	for i, s := range e.Risks.Silence {
		if !slices.Contains(names, s.Rule) {
			return where.mistakeIn(at+".risks.silence", i, "no rule is called %q; did you mean %q?", s.Rule, Nearest(s.Rule, names))
		}
		if err := checkSeparate(s.Addresses, where, fmt.Sprintf("%s.risks.silence[%d].addresses", at, i)); err != nil {
			return err
		}
	}
	return nil
}
