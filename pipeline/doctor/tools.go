package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/terraform"
)

// guardrailPrograms are the built-in guardrails that are programs of their own name.
var guardrailPrograms = []string{"tflint", "trivy", "ansible-lint"}

// toolCheck describes a program that works, or says what to do about it.
type toolCheck func() (string, error)

func (d *diagnosis) checkTools(ctx context.Context) {
	d.progress("Checking the tools")
	type verdict struct {
		text string
		err  error
	}
	known := map[string]verdict{} // by the key given: many environments share a program
	check := func(env, key string, tool toolCheck) {
		v, seen := known[key]
		if !seen {
			v.text, v.err = tool()
			known[key] = v
		}
		if v.err != nil {
			d.About(checkup.Tools, env).Fail("%s", d.words(v.err))
		} else if !seen {
			d.About(checkup.Tools, "").Pass("%s", v.text)
		}
	}
	d.checkSandbox(ctx)
	check("", "git", func() (string, error) { return d.gitVersion(ctx) })
	d.hasGit = known["git"].err == nil
	for _, env := range d.environments() {
		if !d.works(env) {
			d.About(checkup.Tools, env.Name).Skip("tools and secrets: not checked here; run `plangate doctor --queue %s` on the worker", env.Queue)
			continue
		}
		if t := env.Terraform; t != nil {
			check(env.Name, "terraform "+t.Binary, func() (string, error) { return d.terraformVersion(ctx, t.Binary) })
		}
		if a := env.Ansible; a != nil {
			check(env.Name, "ansible "+a.Binary, func() (string, error) { return d.ansibleVersion(ctx, a.Binary) })
		}
		for _, g := range guardrailsOf(env) {
			if program, inRepository := programOf(g); program != "" && !inRepository {
				check(env.Name, "guardrail "+program, func() (string, error) { return findCheck("a guardrail", program) })
			}
		}
		for _, v := range env.Verify {
			if program, inRepository := programOf(config.Guardrail{Run: v.Run}); !inRepository {
				check(env.Name, "verify "+program, func() (string, error) { return findCheck("a verify check", program) })
			}
		}
		if env.RunAs != "" {
			check(env.Name, "user "+env.RunAs, func() (string, error) {
				_, err := proc.LookupUser(env.RunAs)
				return "they can be run as the user " + env.RunAs, err
			})
		}
	}
}

// guardrailsOf leaves out those for a tool that the environment lacks, which never run.
func guardrailsOf(env *config.Environment) []config.Guardrail {
	return slices.DeleteFunc(slices.Clone(env.Guardrails), func(g config.Guardrail) bool {
		return g.Needs().Terraform && env.Terraform == nil || g.Needs().Ansible && env.Ansible == nil
	})
}

// programOf is empty for a guardrail that only runs Terraform or Ansible.
func programOf(g config.Guardrail) (program string, inRepository bool) {
	switch {
	case len(g.Run) > 0:
		return g.Run[0], strings.Contains(g.Run[0], "/") && !filepath.IsAbs(g.Run[0])
	case slices.Contains(guardrailPrograms, g.Name):
		return g.Name, false
	default:
		return "", false
	}
}

func findCheck(kind, program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s needs %s, which cannot be found: install it on PATH, or take it out of the configuration", kind, program)
	}
	return fmt.Sprintf("%s, for %s, at %s", filepath.Base(program), kind, path), nil
}

func (d *diagnosis) gitVersion(ctx context.Context) (string, error) {
	if _, err := git.Open(ctx, filepath.Join(d.scratch, "empty.git")); err != nil { // it refuses an old one
		return "", err
	}
	return d.version(ctx, "git")
}

func (d *diagnosis) terraformVersion(ctx context.Context, binary string) (string, error) {
	path, err := terraform.Find(binary)
	if err != nil {
		return "", err
	}
	return d.version(ctx, path, terraform.Root{}.Env()...)
}

// checkPin asks once for all roots that have the same programs and version files.
// checkTools has already asked the engine of a plain root that has none.
func (d *diagnosis) checkPin(ctx context.Context, env *config.Environment, root terraform.Root) {
	files := slices.DeleteFunc(tfconfig.VersionFiles(string(env.Terraform.Dir)), func(file string) bool {
		_, err := os.Stat(filepath.Join(root.Checkout, file))
		return err != nil
	})
	if len(files) == 0 && !root.IsUnit() {
		return
	}
	key := fmt.Sprint(env.Repo, env.Branch, env.Terraform.Binary, root.IsUnit(), files)
	if _, asked := d.pinFaults[key]; !asked {
		_, d.pinFaults[key] = root.Version(ctx, env.Terraform.Binary != "")
	}
	if err := d.pinFaults[key]; err != nil {
		d.About(checkup.Tools, env.Name).Fail("%s", d.words(err))
	}
}

func (d *diagnosis) ansibleVersion(ctx context.Context, binary string) (string, error) {
	path, err := exec.LookPath(binary)
	if err != nil {
		return "", fmt.Errorf("%s cannot be found: install ansible-core 2.14 or newer, or give its path as ansible.binary", binary)
	}
	playbook := ansible.Playbook{Runner: d.probeRunner(), Binary: path, Root: d.scratch, Dir: d.scratch, Scratch: d.scratch}
	version, err := playbook.Version(ctx)
	return fmt.Sprintf("ansible-core %s, at %s", version, path), err
}

// probeRunner runs a program as a preview would.
func (d *diagnosis) probeRunner() proc.Runner {
	return proc.Runner{
		Env: append(proc.Inherited(), "TMPDIR="+d.scratch), Timeout: time.Minute, Grace: time.Second,
		Sandbox: runner.Sandbox(d.config).Owning(d.scratch),
	}
}

// version returns the first line of `program version`, and where the program is.
func (d *diagnosis) version(ctx context.Context, program string, env ...string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	output, err := os.CreateTemp(d.scratch, "version-")
	if err != nil {
		return "", err
	}
	defer func() { _ = output.Close() }()
	command := proc.Command{Path: path, Args: []string{"version"}, Dir: d.scratch, Env: env, Stdout: output, Stderr: output}
	failure := d.probeRunner().Run(ctx, command)
	text, err := proc.Excerpt(output)
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if failure != nil {
		return "", fmt.Errorf("%s does not run (%w) %s: install it again", path, failure, first)
	}
	return fmt.Sprintf("%s, at %s", first, path), err
}
