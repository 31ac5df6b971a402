package guardrail

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// Target is what guardrails look at. Its paths are absolute.
type Target struct {
	Runner           proc.Runner
	Workspace        string
	Scratch          string            // an existing private folder outside Workspace, in which no tool can make a link
	Temp             string            // another, in which they can
	Terraform        *TerraformTarget  // nil if the run has none
	Ansible          *ansible.Playbook // nil if the run has none; its requirements are installed
	AnsiblePlaybooks []string          // its files
	PlanJSON         string            // a file; empty if there is no plan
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
	temp    string // and one in Temp
	log     *os.File
}

// A check returns an error if it could not judge, and no violations if it passed.
type check func(inspection, context.Context) ([]policy.Violation, error)

var (
	terraformChecks = map[string]check{
		"fmt": inspection.format, "validate": inspection.validate, "tflint": inspection.tflint, "trivy": inspection.trivy,
	}
	ansibleChecks = map[string]check{"syntax-check": inspection.syntaxCheck, "ansible-lint": inspection.ansibleLint}
)

// Run runs one guardrail, and adds the tool's own words and all its findings to log. Nothing is masked.
// Several may run at once, and beside a plan: a built-in writes nothing in the workspace.
func Run(ctx context.Context, target Target, spec Spec, log *os.File) policy.Guardrail {
	violations, err := inspect(ctx, target, spec, log)
	if err != nil {
		fmt.Fprintf(log, "%s could not judge: %v\n", spec.Name, err)
		return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailErrored, Error: mask.Abridge(err.Error(), maxTextBytes)}
	}
	if len(violations) == 0 {
		fmt.Fprintf(log, "%s passed\n", spec.Name)
		return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailPassed}
	}
	first := slices.Clone(violations[:min(len(violations), policy.MaxViolations)])
	for n := range first {
		first[n].Text = mask.Abridge(first[n].Text, maxTextBytes)
	}
	return policy.Guardrail{Name: spec.Name, Outcome: policy.GuardrailFailed, Violations: first, Total: len(violations)}
}

func inspect(ctx context.Context, target Target, spec Spec, log *os.File) ([]policy.Violation, error) {
	private, err := os.MkdirTemp(target.Scratch, "guardrail-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }() // what is left goes with Scratch
	temp, err := os.MkdirTemp(target.Temp, "guardrail-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	i := inspection{Target: target, private: private, temp: temp, log: log}
	if len(spec.Run) > 0 {
		return i.custom(ctx, spec)
	}
	builtIn, err := target.builtIn(spec.Name)
	if err != nil {
		return nil, err
	}
	violations, err := builtIn(i, ctx)
	violations = distinct(violations)
	for _, o := range violations {
		fmt.Fprintln(log, readable(o))
	}
	return violations, err
}

func (t Target) builtIn(name string) (check, error) {
	onTerraform := terraformChecks[name]
	onAnsible := ansibleChecks[name]
	switch {
	case onTerraform != nil && t.Terraform != nil:
		return onTerraform, nil
	case onAnsible != nil && t.Ansible != nil:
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
func distinct(violations []policy.Violation) []policy.Violation {
	seen := map[policy.Violation]bool{}
	return slices.DeleteFunc(violations, func(o policy.Violation) bool {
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
