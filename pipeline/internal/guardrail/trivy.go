package guardrail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"

	"github.com/plangate/plangate/internal/tfconfig"
)

type trivyReport struct {
	SchemaVersion int
	Results       []struct {
		Target            string
		Misconfigurations []struct {
			ID, Message, Severity, Status string
			CauseMetadata                 struct{ StartLine int }
		}
	}
}

// trivySkipped matches what Trivy only logs before it goes on, to report that it found nothing.
var trivySkipped = regexp.MustCompile(`(?m)\tERROR\t\[terraform (?:parser|evaluator)\] .*`)

func (i inspection) trivy(ctx context.Context) ([]policy.Violation, error) {
	t := i.Terraform
	unused, err := i.unusedFiles()
	if err != nil {
		return nil, err
	}
	// Flags win over a trivy.yaml in the repository. With an empty cache, the rules are the built-in ones.
	file := filepath.Join(i.private, "report.json")
	args := []string{
		"config", "--format=json", "--output=" + file, "--exit-code=0",
		"--misconfig-scanners=terraform", "--tf-exclude-downloaded-modules",
		"--skip-check-update", "--skip-version-check", "--disable-telemetry", "--quiet=false",
		"--cache-backend=memory", "--cache-dir=" + i.private, "--module-dir=" + filepath.Join(i.private, "modules"),
	}
	for _, path := range t.VarFiles {
		args = append(args, listFlag("--tf-vars", path))
	}
	for _, path := range unused {
		args = append(args, listFlag("--skip-files", globSyntax.ReplaceAllString(path, `\$0`)))
	}
	c := t.command("trivy", t.Dir, append(args, ".")...)
	c.Env = append(c.Env, "TMPDIR="+i.temp)
	out, err := i.execute(ctx, c)
	if err != nil {
		return nil, err
	}
	if out.status != 0 {
		return nil, out.failure("made no report")
	}
	if skipped := trivySkipped.FindString(out.stderr); skipped != "" {
		return nil, fmt.Errorf("trivy could not read all the code: %s", oneLine(skipped))
	}
	text, _ := os.ReadFile(file) // none is as unreadable as a bad one
	out.stdout = string(text)
	report, err := decode[trivyReport](out)
	if err != nil || report.SchemaVersion != 2 {
		return nil, out.failure("made no readable report")
	}
	return i.misconfigurations(report), nil
}

func (i inspection) misconfigurations(report trivyReport) []policy.Violation {
	var violations []policy.Violation
	for _, result := range report.Results {
		for _, m := range result.Misconfigurations {
			if m.Status == "FAIL" {
				violations = append(violations, policy.Violation{
					File: i.fromTop(i.Terraform.Dir, result.Target),
					Line: m.CauseMetadata.StartLine,
					Text: fmt.Sprintf("%s (%s, %s)", oneLine(m.Message), m.ID, m.Severity),
				})
			}
		}
	}
	return violations
}

var globSyntax = regexp.MustCompile(`[\\*?\[\]{}]`)

// unusedFiles lists the code below the root that belongs to none of its modules, such as examples.
// Trivy would take it for further roots, and download the modules that they call.
func (i inspection) unusedFiles() ([]string, error) {
	t := i.Terraform
	used, err := i.modules()
	if err != nil {
		return nil, err
	}
	var unused []string
	err = fs.WalkDir(os.DirFS(t.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the plan's temporary files come and go
		}
		if tfconfig.HasExtension(path) && !slices.Contains(used, filepath.Join(t.Dir, filepath.Dir(path))) {
			unused = append(unused, path)
		}
		return err
	})
	return unused, err
}

// listFlag quotes a value for a flag that Trivy reads as a line of CSV.
func listFlag(flag, value string) string {
	return flag + `="` + strings.ReplaceAll(value, `"`, `""`) + `"`
}
