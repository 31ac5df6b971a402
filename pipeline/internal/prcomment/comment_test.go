package prcomment

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
)

// commentOn is the comment for so many environments, in each of which every list has so many entries of that name.
func commentOn(environments, entries int, name string) string {
	plan, preview := &policy.Plan{}, &policy.Preview{}
	lint := policy.Guardrail{Name: "lint", Outcome: policy.GuardrailFailed, Total: entries}
	for range entries {
		plan.Changes = append(plan.Changes,
			policy.Change{Address: name, Actions: []string{"create"}}, policy.Change{Address: name, Actions: []string{"delete"}})
		preview.Blind = append(preview.Blind, policy.Task{Name: name, File: name})
		preview.Changed = append(preview.Changed, policy.Task{Name: name, Hosts: []string{name}})
		if len(lint.Violations) < policy.MaxViolations {
			lint.Violations = append(lint.Violations, policy.Violation{File: name, Text: name})
		}
	}
	c := &config.Config{Environments: map[string]*config.Environment{}}
	var previews []*policy.PullPreview
	for i := range environments {
		env := fmt.Sprint("env", i)
		c.Environments[env] = &config.Environment{}
		previews = append(previews, &policy.PullPreview{
			Env: env, Head: "0123456789", Plan: plan, Preview: preview, Guardrails: []policy.Guardrail{lint}, Failure: &policy.Failure{Detail: name},
		})
	}
	return Body(previews, c)
}

// rendered is the lines that CommonMark leaves outside fenced code blocks.
func rendered(markdown string) string {
	var outside strings.Builder
	fence := ""
	for _, line := range strings.FieldsFunc(markdown, func(r rune) bool { return r == '\n' || r == '\r' }) {
		switch trimmed := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(trimmed, "```"):
			fence = strings.TrimSuffix(trimmed, "text")
		case fence == "":
			outside.WriteString(line + "\n")
		case strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "`") == "":
			fence = ""
		}
	}
	return outside.String()
}

func TestTheCommentFitsAndKeepsItsTotals(t *testing.T) {
	testtools.Long(t)
	long := strings.Repeat("日本語", 200)
	for _, c := range []struct {
		environments, entries int
		name, want            string
	}{
		{1, 5000, "app", "\n  app app\n  … and 4900 more\n"},
		{1, 5000, long, "Terraform: +5000 ~0 -5000\nAnsible: 1 task changes 1 host\nWould be blocked until someone allows the destroy: 5000\n"},
		{20, 500, long, "### `env19`"},
		{400, 2, "app", "more environments are affected"},
	} {
		body := commentOn(c.environments, c.entries, c.name)
		if len(body) > github.MaxComment || !utf8.ValidString(body) || !strings.Contains(body, c.want) || !strings.Contains(rendered(body), "never applied") {
			t.Errorf("%d environments of %d entries: %d bytes, want valid text with %q:\n%.1000s", c.environments, c.entries, len(body), c.want, body)
		}
	}
}

func TestRepositoryTextStaysTextInTheComment(t *testing.T) {
	want := rendered(commentOn(2, 2, "app"))
	for _, name := range []string{
		"@acme/everyone #1 [link](https://example.com) <img src=x>",
		"\n```\n@noor", "\r```\r@noor", "```\n````\n`````\n@noor", strings.Repeat("`", 1000) + "\n@noor",
		"<!--", "\u202e\x1b[2J\x00\xff",
	} {
		body := commentOn(2, 2, name)
		if got := rendered(body); got != want {
			t.Errorf("%q changed what is rendered to:\n%s", name, got)
		}
		if !utf8.ValidString(body) || strings.ContainsAny(body, "\u202e\x1b\x00\r") {
			t.Errorf("%q left control characters in %q", name, body)
		}
	}
}

func TestTheCommentSaysWhatACardWould(t *testing.T) {
	sudo := policy.Task{
		Name: "Grant", Hosts: []string{"web1"}, Risk: policy.GrantsSudo, Items: []policy.Item{{Label: "ann"}}, Diff: "+password: CANARY",
	}
	preview := &policy.PullPreview{
		Env:  "prod",
		Plan: &policy.Plan{Incomplete: true, Outputs: []policy.OutputChange{{Name: "web", Action: "update"}}},
		Preview: &policy.Preview{
			Hosts: []string{"web1"}, LeftOut: []string{"web2"},
			Changed: []policy.Task{{Name: "Stamp", Hosts: []string{"web1"}, Concealed: policy.ConcealedChange}, sudo},
			Blind:   []policy.Task{{Name: "Start", Why: policy.FailedInPreview + ": no such service"}},
		},
	}
	body := Body([]*policy.PullPreview{preview}, &config.Config{Environments: map[string]*config.Environment{"prod": {}}})
	rest := body
	for _, phrase := range []string{
		"Grant (web1) changes who may use sudo: ann", "update output web", "left out, so not previewed: 1\n  web2",
		"Stamp (web1) hidden by changed_when", "no such service", "The plan is incomplete", "previewed on the hosts as they are now",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of place in:\n%s", phrase, body)
		}
	}
	if strings.Contains(body, "CANARY") {
		t.Errorf("a diff is in:\n%s", body)
	}
}
