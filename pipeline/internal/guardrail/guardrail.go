// Package guardrail runs linters and policy checks on a workspace, and reads what they object to.
package guardrail

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// Target is what guardrails look at. Its paths are absolute.
type Target struct {
	Runner          proc.Runner
	Workspace       string
	Scratch         string            // an existing private folder outside Workspace
	Terraform       *TerraformTarget  // nil if the run has none
	Ansible         *ansible.Playbook // nil if the run has none; its requirements are installed
	AnsiblePlaybook string            // the playbook's file
	PlanJSON        string            // a file; empty if there is no plan
}

// TerraformTarget is a root module that has been initialised.
type TerraformTarget struct {
	Binary   string
	Dir      string
	VarFiles []string
	Env      []string
}

// Spec is one guardrail of the configuration.
type Spec struct {
	Name        string
	Run         []string // a program and its arguments; empty for the built-in called Name
	Dir         string   // where Run runs, from the top of the workspace
	PlanOnStdin bool
}

// inspection is one run of one guardrail.
type inspection struct {
	Target
	private string // a folder of its own in Scratch
	log     *os.File
}

// A check returns an error if it could not judge, and no objections if it passed.
type check func(inspection, context.Context) ([]policy.Violation, error)

var (
	terraformChecks = map[string]check{
		"fmt": inspection.format, "validate": inspection.validate, "tflint": inspection.tflint, "trivy": inspection.trivy,
	}
	ansibleChecks = map[string]check{"syntax-check": inspection.syntaxCheck, "ansible-lint": inspection.ansibleLint}
)

// Run runs one guardrail, and adds the tool's own words and all its findings to log. Nothing is masked.
// Several may run at once, and beside a plan: a built-in writes nothing in the workspace.
func Run(ctx context.Context, site Target, spec Spec, log *os.File) policy.Guardrail {
	objections, err := inspect(ctx, site, spec, log)
	if err != nil {
		fmt.Fprintf(log, "%s could not judge: %v\n", spec.Name, err)
		return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailErrored, Error: abridge(err.Error())}
	}
	if len(objections) == 0 {
		fmt.Fprintf(log, "%s passed\n", spec.Name)
		return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailPassed}
	}
	first := slices.Clone(objections[:min(len(objections), policy.MaxViolations)])
	for n := range first {
		first[n].Text = abridge(first[n].Text)
	}
	return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailFailed, Violations: first, Total: len(objections)}
}

func inspect(ctx context.Context, site Target, spec Spec, log *os.File) ([]policy.Violation, error) {
	private, err := os.MkdirTemp(site.Scratch, "guardrail-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }() // what is left goes with Scratch
	i := inspection{Target: site, private: private, log: log}
	if len(spec.Run) > 0 {
		return i.custom(ctx, spec)
	}
	builtIn, err := site.builtIn(spec.Name)
	if err != nil {
		return nil, err
	}
	objections, err := builtIn(i, ctx)
	objections = distinct(objections)
	for _, o := range objections {
		fmt.Fprintln(log, readable(o))
	}
	return objections, err
}

func (s Target) builtIn(name string) (check, error) {
	onTerraform, onAnsible := terraformChecks[name], ansibleChecks[name]
	switch {
	case onTerraform != nil && s.Terraform != nil:
		return onTerraform, nil
	case onAnsible != nil && s.Ansible != nil:
		return onAnsible, nil
	case onTerraform != nil:
		return nil, fmt.Errorf("%s checks Terraform, and this run has none", name)
	case onAnsible != nil:
		return nil, fmt.Errorf("%s checks Ansible, and this run has none", name)
	default:
		return nil, fmt.Errorf("%q is not built in: give it a command with `run`", name)
	}
}

// distinct drops the repeats that come from calling a module twice.
func distinct(objections []policy.Violation) []policy.Violation {
	seen := map[policy.Violation]bool{}
	return slices.DeleteFunc(objections, func(o policy.Violation) bool {
		repeated := seen[o]
		seen[o] = true
		return repeated
	})
}

func readable(o policy.Violation) string {
	switch {
	case o.File == "":
		return o.Text
	case o.Line == 0:
		return o.File + ": " + o.Text
	default:
		return fmt.Sprintf("%s:%d: %s", o.File, o.Line, o.Text)
	}
}

const maxTextBytes = 2000

// abridge cuts between words, since the masker would not know half a secret.
func abridge(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return text[:max(0, strings.LastIndexFunc(text[:maxTextBytes], unicode.IsSpace))] + " …"
}
