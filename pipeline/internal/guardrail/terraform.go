package guardrail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
)

const dataDir = ".terraform"

// modules lists the folders of the root and of every module that it uses, the root first.
func (i inspection) modules() ([]string, error) {
	t := i.Terraform
	dirs := []string{filepath.Clean(t.Dir)}
	manifestFile, err := os.OpenInRoot(i.Workspace, i.fromTop(t.Dir, filepath.Join(dataDir, "modules", "modules.json")))
	if errors.Is(err, fs.ErrNotExist) {
		return dirs, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = manifestFile.Close() }()
	var manifest struct{ Modules []struct{ Dir string } }
	if err := json.NewDecoder(manifestFile).Decode(&manifest); err != nil {
		return nil, fmt.Errorf("cannot read the list of modules that init made: %w", err)
	}
	for _, module := range manifest.Modules {
		if dir := filepath.Join(t.Dir, module.Dir); !filepath.IsAbs(module.Dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

// localModules leaves out those that init downloaded, which the repository cannot correct.
func (i inspection) localModules() ([]string, error) {
	dirs, err := i.modules()
	return slices.DeleteFunc(dirs, i.Terraform.downloaded), err
}

func (t TerraformTarget) downloaded(path string) bool {
	return strings.HasPrefix(path, filepath.Join(t.Dir, dataDir)+string(filepath.Separator))
}

func (t TerraformTarget) varFileFlags(flag string) []string {
	var flags []string
	for _, file := range t.VarFiles {
		flags = append(flags, flag+"="+file)
	}
	return flags
}

func (t TerraformTarget) command(program, dir string, args ...string) proc.Command {
	return proc.Command{Path: program, Args: args, Dir: dir, Env: append(slices.Clone(t.Env), "CHECKPOINT_DISABLE=1")}
}

// at takes a range as Terraform and TFLint give it, which may be nil.
func (i inspection) at(dir string, where *tfjson.Range, text string) policy.Violation {
	if where == nil {
		return policy.Violation{Text: oneLine(text)}
	}
	return policy.Violation{File: i.fromTop(dir, where.Filename), Line: where.Start.Line, Text: oneLine(text)}
}

func (i inspection) validate(ctx context.Context) ([]policy.Violation, error) {
	t := i.Terraform
	args := []string{"validate", "-json", "-no-color"}
	if terraform.Engine(t.Binary) == "tofu" { // its module sources may use variables
		args = append(args, t.varFileFlags("-var-file")...)
	}
	out, err := i.execute(ctx, t.command(t.Binary, t.Dir, args...))
	if err != nil {
		return nil, err
	}
	report, err := decode[tfjson.ValidateOutput](out)
	if err != nil {
		return nil, err
	}
	var violations []policy.Violation
	for _, d := range report.Diagnostics {
		o := i.at(t.Dir, d.Range, strings.TrimSuffix(d.Summary+": "+d.Detail, ": "))
		if d.Severity == tfjson.DiagnosticSeverityError {
			violations = append(violations, o)
		} else {
			fmt.Fprintln(i.log, "warning:", readable(o))
		}
	}
	if !report.Valid && len(violations) == 0 {
		return nil, out.failure("named no finding")
	}
	return violations, out.unexplained(len(violations))
}

var (
	hunkStart   = regexp.MustCompile(`^@@ -(\d+)`)
	syntaxError = regexp.MustCompile(`(?m)^Error: (.+)\n\s+on (.+) line (\d+)`)
)

func (i inspection) format(ctx context.Context) ([]policy.Violation, error) {
	t := i.Terraform
	dirs, err := i.localModules()
	if err != nil {
		return nil, err
	}
	var violations []policy.Violation
	for _, dir := range dirs {
		out, err := i.execute(ctx, t.command(t.Binary, dir, "fmt", "-check", "-diff", "-write=false", "-no-color"))
		if err != nil {
			return nil, err
		}
		fmt.Fprint(i.log, out.stdout)
		found := i.misformatted(dir, out.stdout)
		for _, parts := range syntaxError.FindAllStringSubmatch(out.stderr, -1) {
			line, _ := strconv.Atoi(parts[3])
			found = append(found, policy.Violation{File: i.fromTop(dir, parts[2]), Line: line, Text: parts[1]})
		}
		if err := out.unexplained(len(found)); err != nil {
			return nil, err
		}
		violations = append(violations, found...)
	}
	return violations, nil
}

// misformatted finds the first line that each hunk of a diff would change. It quotes none, as a .tfvars file may hold secrets.
func (i inspection) misformatted(dir, diff string) []policy.Violation {
	advice := fmt.Sprintf("is not formatted: run `%s fmt`", filepath.Base(i.Terraform.Binary))
	var violations []policy.Violation
	var file, previous string
	var line int // of the old file; 0 outside a hunk, and once the hunk has its violation
	for text := range strings.Lines(diff) {
		hunk := hunkStart.FindStringSubmatch(text)
		switch {
		case strings.HasPrefix(text, "--- "):
			file = i.fromTop(dir, strings.TrimSuffix(previous, "\n")) // fmt names the file before its diff, unquoted
		case hunk != nil:
			line, _ = strconv.Atoi(hunk[1])
		case line > 0 && strings.HasPrefix(text, " "):
			line++
		case line > 0:
			violations = append(violations, policy.Violation{File: file, Line: line, Text: advice})
			line = 0
		}
		previous = text
	}
	return violations
}
