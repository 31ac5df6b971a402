package guardrail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/plangate/plangate/internal/yamllimit"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

func (i inspection) syntaxCheck(ctx context.Context) ([]policy.Violation, error) {
	i, err := i.onCopy()
	if err != nil {
		return nil, err
	}
	return i.Ansible.Syntax(ctx)
}

// lintIssue is an entry of ansible-lint's report, which gives the line in one of two ways.
type lintIssue struct {
	CheckName             string `json:"check_name"`
	Description, Severity string
	Location              struct {
		Path      string
		Lines     struct{ Begin int }
		Positions struct{ Begin struct{ Line int } }
	}
}

const lintFoundViolations = 2 // its exit status

func (i inspection) ansibleLint(ctx context.Context) ([]policy.Violation, error) {
	i, err := i.onCopy()
	if err != nil {
		return nil, err
	}
	c, err := i.lintCommand(ctx)
	if err != nil {
		return nil, err
	}
	out, err := i.execute(ctx, c)
	if err != nil {
		return nil, err
	}
	if out.status != 0 && out.status != lintFoundViolations {
		return nil, out.failure("made no report")
	}
	issues, err := decode[[]lintIssue](out)
	if err != nil {
		return nil, err
	}
	var violations, warnings []policy.Violation
	for _, issue := range issues {
		o := policy.Violation{
			File: i.fromTop(c.Dir, issue.Location.Path),
			Line: max(issue.Location.Lines.Begin, issue.Location.Positions.Begin.Line),
			Text: fmt.Sprintf("%s (%s)", oneLine(issue.Description), issue.CheckName),
		}
		// It passes in spite of what its ignore file lists, or what lies beyond its profile.
		if issue.Severity == "minor" || out.status == 0 {
			warnings = append(warnings, o)
		} else {
			violations = append(violations, o)
		}
	}
	if out.status != 0 && len(violations) == 0 { // `strict` fails on warnings
		return warnings, out.unexplained(len(warnings))
	}
	for _, o := range warnings {
		fmt.Fprintln(i.log, "warning:", readable(o))
	}
	return violations, nil
}

func (i inspection) lintCommand(ctx context.Context) (proc.Command, error) {
	pb := i.Ansible
	if err := i.inTemp(i.Workspace, i.prepareForLint); err != nil {
		return proc.Command{}, err
	}
	env, err := pb.Env(ctx)
	if err != nil {
		return proc.Command{}, err
	}
	args := []string{"--offline", "--format=codeclimate", "--nocolor"}
	if pb.Galaxy != "" {
		args = append(args, "--exclude="+pb.Galaxy)
	}
	return proc.Command{
		Path: "ansible-lint",
		Args: slices.Concat(args, []string{"--"}, i.AnsiblePlaybooks),
		Dir:  pb.Dir,
		Env:  append(env, "XDG_CACHE_HOME="+i.temp, "ANSIBLE_LINT_SKIP_SCHEMA_UPDATE=1", "GITHUB_ACTIONS=false"),
	}, nil
}

func (i inspection) prepareForLint(temp *os.Root, top string) error {
	// This marks the top of the project, where its search for a configuration ends.
	return errors.Join(temp.MkdirAll(filepath.Join(top, ".git"), 0o700), i.forbidFixes(temp, top))
}

var lintConfigs = []string{".ansible-lint", ".ansible-lint.yml", ".ansible-lint.yaml", ".config/ansible-lint.yml", ".config/ansible-lint.yaml"}

// forbidFixes takes out of the copy's configuration what makes ansible-lint write files. No flag overrides write_list,
// and with it ansible-lint would repair the copy and pass.
func (i inspection) forbidFixes(temp *os.Root, top string) error {
	for _, dir := range i.upwards(i.Ansible.Dir) {
		for _, name := range lintConfigs {
			path := filepath.Join(top, i.fromTop(dir, name))
			text, err := temp.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			if err := yamllimit.Check(string(text)); err != nil {
				return fmt.Errorf("cannot read %s: %w", i.fromTop(dir, name), err)
			}
			var settings map[string]any
			if err := yaml.Unmarshal(text, &settings); err != nil {
				return fmt.Errorf("cannot read %s: %w", i.fromTop(dir, name), err)
			}
			before := len(settings)
			delete(settings, "write_list")
			delete(settings, "sarif_file")
			if len(settings) == before {
				continue
			}
			if text, err = yaml.Marshal(settings); err != nil {
				return err
			}
			// It may be a link, which must not be written through.
			return errors.Join(temp.Remove(path), temp.WriteFile(path, text, 0o600))
		}
	}
	return nil
}
