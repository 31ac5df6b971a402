package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestGuardrailsAndChecksAreNamesOrMappings(t *testing.T) {
	prod := mustLoad(t, clean+`    guardrails:
      - ansible-lint
      - {name: opa, run: [conftest, test, "-"], stdin: plan-json}
      - {name: fmt, run: [./my scripts/fmt], dir: ./terraform/}
    required_checks: [unit-tests, {name: static, paths: [./terraform/**]}]
`).Environments["prod"]
	var needs []policy.Tools
	for _, g := range prod.Guardrails {
		needs = append(needs, g.Needs())
	}
	if want := []policy.Tools{{Ansible: true}, {Terraform: true}, {}}; !reflect.DeepEqual(needs, want) {
		t.Errorf("the guardrails need %+v, want %+v", needs, want)
	}
	if want := []policy.RequiredCheck{{Name: "unit-tests"}, {Name: "static", Paths: []string{"terraform/**"}}}; !reflect.DeepEqual(prod.Rules.RequiredChecks, want) {
		t.Errorf("required checks = %+v, want %+v", prod.Rules.RequiredChecks, want)
	}
}

func TestMistakesInGuardrailsAndChecks(t *testing.T) {
	for line, want := range map[string]string{
		"guardrails: [tflnt]":                                `guardrails[0]: "tflnt" is not built in; did you mean "tflint"?`,
		"guardrails: [fmt, fmt]":                             "guardrails[1]: fmt is listed twice",
		"guardrails: [{run: [make]}]":                        "guardrails[0]: a guardrail needs a name",
		"guardrails: [{name: fmt, dir: modules}]":            "guardrails[0]: dir and stdin go with run",
		"guardrails: [{name: opa, run: conftest test -}]":    "guardrails[0].run: there is no shell",
		`guardrails: [{name: opa, run: [""]}]`:               "guardrails[0].run: the first word must name a program",
		"guardrails: [{name: opa, run: [opa], stdin: plan}]": "plan-json",
		"guardrails: [{name: opa, run: [opa], dir: ../up}]":  `guardrails[0].dir: "../up" is not a path inside`,
		"required_checks: [{paths: [terraform]}]":            "required_checks[0]: a required check needs a name",
		`required_checks: [{name: ci, paths: ["!docs"]}]`:    `required_checks[0].paths: "!docs" is not a pattern`,
		`required_checks: [{name: ci, paths: ["a/[b"]}]`:     `required_checks[0].paths: "a/[b" is not a pattern`,
		"required_checks: [{name: ci, paths: [../up]}]":      `required_checks[0].paths: "../up" is not a pattern`,
		`pull_requests: {enabled: true, secrets: {KEY: ""}}`: "pull_requests.secrets.KEY: this secret is blank",
	} {
		if _, err := load(t, clean+"    "+line+"\n"); err == nil || !strings.Contains(err.Error(), ":15: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", line, err, want)
		}
	}
}
