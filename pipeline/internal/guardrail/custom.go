package guardrail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

var (
	located = regexp.MustCompile(`^([^:]+):(\d+)(?::\d+)?(?:[:\s]\s*(.*))?$`)
	colour  = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// custom runs a command of the user's. If it fails, each line that it printed is a violation.
func (i inspection) custom(ctx context.Context, spec Spec) ([]policy.Violation, error) {
	c := proc.Command{Path: spec.Run[0], Args: spec.Run[1:], Dir: filepath.Join(i.Workspace, spec.Dir)}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the folder %q is not among the files of this run: correct it, or add it to the watched paths", spec.Dir)
	}
	if i.Terraform != nil {
		c.Env = i.Terraform.Env
	}
	if spec.PlanOnStdin {
		if i.PlanJSON == "" {
			return nil, errors.New("it reads the plan, and this run has none")
		}
		plan, err := os.Open(i.PlanJSON)
		if err != nil {
			return nil, err
		}
		defer func() { _ = plan.Close() }()
		c.Stdin = plan
	}
	both, err := os.CreateTemp(i.private, "output-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = both.Close() }()
	c.Stdout = both
	c.Stderr = both

	status, err := i.wait(ctx, c)
	text, readErr := i.logged(both)
	if err := errors.Join(err, readErr); err != nil || status == 0 {
		return nil, err
	}
	var violations []policy.Violation
	for line := range strings.Lines(colour.ReplaceAllString(text, "")) {
		line = strings.TrimSpace(line)
		if line != "" {
			violations = append(violations, i.violation(c.Dir, line))
		}
	}
	if len(violations) == 0 {
		return []policy.Violation{{Text: fmt.Sprintf("%s exited with status %d and printed nothing", spec.Run[0], status)}}, nil
	}
	return violations, nil
}

// violation reads "file:line: text". The file must exist, or a time of day would pass for one.
func (i inspection) violation(dir, line string) policy.Violation {
	if parts := located.FindStringSubmatch(line); parts != nil {
		number, err := strconv.Atoi(parts[2])
		if file := i.fromTop(dir, parts[1]); err == nil && filepath.IsLocal(file) && isFile(filepath.Join(i.Workspace, file)) {
			return policy.Violation{File: file, Line: number, Text: parts[3]}
		}
	}
	return policy.Violation{Text: line}
}
