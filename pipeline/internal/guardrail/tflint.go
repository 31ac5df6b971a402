package guardrail

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
)

// tflint visits each local module by itself, because through a call it checks only what the arguments affect.
func (i inspection) tflint(ctx context.Context) ([]policy.Violation, error) {
	dirs, err := i.localModules()
	if err != nil {
		return nil, err
	}
	var violations []policy.Violation
	for n, dir := range dirs {
		flags := []string{"--call-module-type=none"}
		if n == 0 {
			flags = i.Terraform.varFileFlags("--var-file")
		}
		found, err := i.tflintModule(ctx, dir, flags)
		if err != nil {
			return nil, err
		}
		violations = append(violations, found...)
	}
	return violations, nil
}

type tflintIssue struct {
	Rule    struct{ Name string }
	Message string
	Range   *tfjson.Range
}

func (i inspection) tflintModule(ctx context.Context, dir string, flags []string) ([]policy.Violation, error) {
	args := slices.Concat([]string{"--format=json", "--no-color"}, i.tflintConfig(dir), flags)
	c := i.Terraform.command("tflint", dir, args...)
	c.Env = append(c.Env, "TFLINT_DISABLE_VERSION_CHECK=1")
	out, err := i.execute(ctx, c)
	if err != nil {
		return nil, err
	}
	report, err := decode[struct{ Issues, Errors []tflintIssue }](out)
	if err != nil {
		return nil, err
	}
	if len(report.Errors) > 0 { // it stopped before it had tried every rule
		first := report.Errors[0]
		return nil, fmt.Errorf("tflint failed: %s", readable(i.at(dir, first.Range, first.Message)))
	}
	var violations []policy.Violation
	for _, issue := range report.Issues {
		violations = append(violations, i.at(dir, issue.Range, fmt.Sprintf("%s (%s)", issue.Message, issue.Rule.Name)))
	}
	return violations, out.unexplained(len(violations))
}

// tflintConfig names a module's own file or, failing that, the nearest at or above the root.
func (i inspection) tflintConfig(module string) []string {
	for _, dir := range append([]string{module}, i.upwards(i.Terraform.Dir)...) {
		if file := filepath.Join(dir, ".tflint.hcl"); isFile(file) {
			return []string{"--config=" + file}
		}
	}
	return nil
}
