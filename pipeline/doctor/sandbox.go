package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/sandbox"
)

// checkSandbox judges the layout as a start would, and then has a program try what the sandbox is there to stop.
func (d *diagnosis) checkSandbox(ctx context.Context) {
	note := d.About(checkup.Tools, "")
	if d.config.Sandbox == config.SandboxOff {
		note.Warn("the sandbox is off, so without run_as a merged change can read plangate's keys before anyone approves it: remove `sandbox: off`")
		return
	}
	refused := false
	shared := runner.Sandbox(d.config)
	for _, env := range d.environments() {
		if err := runner.CheckSandbox(d.config, shared, env, d.secrets.Tools[env.Name]); err != nil && d.works(env) {
			d.About(checkup.Tools, env.Name).Fail("%s", d.words(err))
			refused = true
		}
	}
	abi, err := sandbox.ABI()
	if err != nil {
		if !refused {
			note.Warn("%v, so only run_as keeps the tools from plangate's keys: prefer a machine that has it", err)
		}
		return
	}
	tried, err := d.tryToRead(ctx)
	switch {
	case err != nil:
		note.Fail("the sandbox does not hold (Landlock ABI %d): %s", abi, d.words(err))
	case abi < sandbox.SafeABI:
		note.Warn("the sandbox (Landlock ABI %d) kept a program from reading %s, but %s: use a newer kernel", abi, tried, sandbox.Gaps(abi))
	case sandbox.Gaps(abi) != "":
		note.Pass("the sandbox (Landlock ABI %d) kept a program from reading %s; on this kernel %s", abi, tried, sandbox.Gaps(abi))
	default:
		note.Pass("the sandbox (Landlock ABI %d) kept a program from reading %s", abi, tried)
	}
}

// opens ends with status 3 if it cannot open the file. It reads nothing, so nothing can be shown.
const opens = `true < "$0" || exit 3`

// tryToRead says what a confined program failed to open. Only what we can open ourselves proves anything.
func (d *diagnosis) tryToRead(ctx context.Context) (tried string, err error) {
	confined := d.probeRunner()
	key := filepath.Join(d.config.DataDir, "seal.key")
	environment := fmt.Sprintf("/proc/%d/environ", os.Getpid())
	tried = "the configuration, the secrets' files or plangate's environment"
	database := filepath.Join(d.config.DataDir, "plangate.db")
	for _, path := range slices.Concat([]string{key, database, environment}, confined.Sandbox.Hidden) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		_ = file.Close()
		err = confined.Run(ctx, proc.Command{Path: "/bin/sh", Args: []string{"-c", opens, path}, Dir: d.scratch})
		if err == nil {
			return "", fmt.Errorf("a tool can read %s: move it to a folder of its own", path)
		}
		if exit, ended := errors.AsType[*proc.ExitError](err); !ended || exit.Code != 3 {
			return "", fmt.Errorf("%w: allow the landlock system calls, or set run_as and `sandbox: off`", err)
		}
		if path == key {
			tried = "the seal key, " + tried
		}
	}
	return tried, nil
}
