package terraform

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/proc"
)

// ErrNotPinned means that the program is not the one that the repository's version files ask for.
var ErrNotPinned = errors.New("the program is not the pinned one")

var (
	versionLine = regexp.MustCompile(`(?m)^(Terraform|OpenTofu|terragrunt version) v?(\d\S*|latest)`)
	// namesCode matches a pin with which a shim would run or build something other than a release.
	namesCode = regexp.MustCompile(`^(path|ref):|\.\./|\{[{%]`)
	// leftToManager are the pins that only a version manager can resolve. The engine enforces required_version itself.
	leftToManager = []string{"latest", "latest-stable", "latest-pre", "latest-allowed", "min-required", "system"}
)

// Version returns the engine as it runs in the root, such as "OpenTofu 1.11.5", and refuses one that is not the pinned one.
// Unless the settings chose the program, it also refuses a root that pins only the other engine.
func (r Root) Version(ctx context.Context, chosen bool) (string, error) {
	pins, err := r.readPins()
	if err != nil {
		return "", err
	}
	for _, p := range pins {
		if slices.ContainsFunc(p.versions, namesCode.MatchString) {
			return "", fmt.Errorf("%s would have a shim run code of the repository's choosing as %s: pin a released version", p.file, p.tool)
		}
	}
	if r.IsUnit() {
		if err := r.checkTerragrunt(ctx, pins); err != nil {
			return "", err
		}
	}
	pins = slices.DeleteFunc(pins, func(p pin) bool { return p.engine() == "" })
	name, number, err := r.knownVersion(ctx, r.Binary, "version")
	if err != nil {
		return "", err
	}
	running := name + " " + number
	own := slices.IndexFunc(pins, func(p pin) bool { return (p.engine() == "tofu") == (name == "OpenTofu") })
	switch {
	case own < 0 && (chosen || len(pins) == 0):
		return running, nil
	case own < 0:
		return "", fmt.Errorf("%w: %s pins %s, and %s is %s: say which to run with terraform.binary", ErrNotPinned, pins[0].file, pins[0].tool, r.Binary, running)
	default:
		return running, pins[own].check(r.Binary, name, number)
	}
}

func (p pin) check(program, name, number string) error {
	if slices.ContainsFunc(p.versions, func(wanted string) bool { return satisfies(number, wanted) }) {
		return nil
	}
	return fmt.Errorf("%w: %s pins %s, and %s is %s %s: install that version, or put its manager's shims first on plangate's PATH",
		ErrNotPinned, p.file, strings.Join(p.versions, " or "), program, name, number)
}

// checkTerragrunt refuses one that is missing, too old for the flags that it gets, or not the pinned one.
func (r Root) checkTerragrunt(ctx context.Context, pins []pin) error {
	program, err := exec.LookPath("terragrunt")
	if err != nil {
		return fmt.Errorf("terraform.dir has a %s, so install Terragrunt 1.0 or later: %w", tfconfig.UnitFile, err)
	}
	_, number, err := r.knownVersion(ctx, program, "--version")
	if err != nil || number == "latest" { // a build with no number, such as conda-forge's
		return err
	}
	if strings.HasPrefix(number, "0.") {
		return fmt.Errorf("%s is Terragrunt %s: install 1.0 or later, and pin that if the repository pins one", program, number)
	}
	if nearest := slices.IndexFunc(pins, func(p pin) bool { return p.name() == "terragrunt" }); nearest >= 0 {
		return pins[nearest].check(program, "Terragrunt", number)
	}
	return nil
}

func (r Root) askVersion(ctx context.Context, program, argument string) (name, number string, err error) {
	out, err := proc.Capture(r.Scratch)
	if err != nil {
		return "", "", err
	}
	defer out.Discard()
	failure := r.Runner.Run(ctx, proc.Command{
		Path:   program,
		Args:   []string{argument},
		Dir:    r.Dir,
		Env:    r.Env(),
		Stdout: out.Stdout,
		Stderr: out.Stdout,
	})
	text, err := proc.Excerpt(out.Stdout)
	// A fault in the root can fail the command after this line, and is for init to explain.
	if found := versionLine.FindStringSubmatch(text); found != nil {
		return found[1], found[2], nil
	}
	return "", "", errors.Join(fmt.Errorf("%s does not tell its version: %s", program, strings.TrimSpace(text)), failure, err)
}

// satisfies takes a version, the start of one, a constraint, or latest: with a pattern.
func satisfies(number, wanted string) bool {
	if pattern, found := strings.CutPrefix(wanted, "latest:"); found {
		matched, _ := regexp.MatchString(pattern, number)
		return matched
	}
	wanted = strings.TrimPrefix(strings.TrimPrefix(wanted, "prefix:"), "v")
	if slices.Contains(leftToManager, wanted) || strings.HasPrefix(number+".", wanted+".") {
		return true
	}
	constraint, constraintErr := version.NewConstraint(wanted)
	running, err := version.NewVersion(number)
	return constraintErr == nil && err == nil && constraint.Check(running)
}
