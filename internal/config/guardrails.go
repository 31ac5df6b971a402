package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/plangate/plangate/policy"
)

// builtins says which tool's files each built-in guardrail reads.
var builtins = map[string]policy.Tools{
	"fmt": {Terraform: true}, "validate": {Terraform: true}, "tflint": {Terraform: true}, "trivy": {Terraform: true},
	"syntax-check": {Ansible: true}, "ansible-lint": {Ansible: true},
}

// Guardrail is a built-in's name alone, or any command. Its JSON is part of every digest.
type Guardrail struct {
	Name  string   `yaml:"name" json:"name"`
	Run   []string `yaml:"run" json:"run,omitempty"`
	Dir   RepoPath `yaml:"dir" json:"dir,omitempty"`
	Stdin Stdin    `yaml:"stdin" json:"stdin,omitempty"`
}

func (Guardrail) shorthand() string { return "name" }

// ReadsPlan reports whether it is given the plan's JSON.
func (g Guardrail) ReadsPlan() bool { return g.Stdin == planJSON }

// Needs says which tool has to be part of a run for the guardrail to have anything to judge.
func (g Guardrail) Needs() policy.Tools {
	if len(g.Run) == 0 {
		return builtins[g.Name]
	}
	return policy.Tools{Terraform: g.ReadsPlan()}
}

// Stdin is what a guardrail's command reads.
type Stdin string

const planJSON Stdin = "plan-json"

// UnmarshalText checks the choice.
func (s *Stdin) UnmarshalText(text []byte) error { return choose(s, text) }

func (Stdin) choices() []string { return []string{string(planJSON)} }

// RequiredCheck is a check's name alone, or with the paths for which it is required.
type RequiredCheck struct {
	Name  string   `yaml:"name"`
	Paths []string `yaml:"paths"`
}

func (RequiredCheck) shorthand() string { return "name" }

// PullRequests turns on previews of unmerged code.
type PullRequests struct {
	Enabled bool              `yaml:"enabled"`
	Secrets map[string]Secret `yaml:"secrets"`
}

// checkGuardrails lets a built-in for a tool that the environment lacks be, as it may come from the defaults.
func (e *Environment) checkGuardrails(where lines, at string) error {
	for i, g := range e.Guardrails {
		_, builtin := builtins[g.Name]
		key := fmt.Sprintf("%s.guardrails[%d]", at, i)
		switch {
		case strings.TrimSpace(g.Name) == "":
			return where.mistake(key, "a guardrail needs a name")
		case slices.ContainsFunc(e.Guardrails[:i], func(other Guardrail) bool { return other.Name == g.Name }):
			return where.mistake(key, "%s is listed twice", g.Name)
		case len(g.Run) == 0 && !builtin:
			return where.mistake(key, "%q is not built in; did you mean %q? Any other needs run: [PROGRAM, ARG…]",
				g.Name, Nearest(g.Name, slices.Sorted(maps.Keys(builtins))))
		case len(g.Run) == 0 && (g.Dir != "" || g.Stdin != ""):
			return where.mistake(key, "dir and stdin go with run; a built-in takes neither")
		}
		if err := checkCommand(g.Run, where, key+".run"); err != nil {
			return err
		}
	}
	for i, required := range e.RequiredChecks {
		key := fmt.Sprintf("%s.required_checks[%d]", at, i)
		if strings.TrimSpace(required.Name) == "" {
			return where.mistake(key, "a required check needs a name")
		}
		if err := checkSeparate(required.Paths, where, key+".paths"); err != nil {
			return err
		}
		for k, pattern := range required.Paths {
			cleaned, inside := RepoPath(".").Join(pattern)
			required.Paths[k] = cleaned
			if !inside || strings.HasPrefix(pattern, "!") || !doublestar.ValidatePattern(cleaned) {
				return where.mistakeIn(key+".paths", k, "%q is not a pattern from the top of the repository, such as terraform/**", pattern)
			}
		}
		e.Rules.RequiredChecks = append(e.Rules.RequiredChecks, policy.RequiredCheck(required))
	}
	return nil
}

func checkCommand(words []string, where lines, key string) error {
	switch {
	case len(words) > 0 && strings.TrimSpace(words[0]) == "":
		return where.mistake(key, "the first word must name a program")
	case len(words) == 1 && strings.Contains(words[0], " ") && !strings.ContainsRune("/.", rune(words[0][0])):
		return where.mistake(key, "there is no shell, so write the words as a list: [PROGRAM, ARG…]")
	default:
		return nil
	}
}
