package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/proc"
)

// engineScript stands between Terragrunt and the engine. Terragrunt may skip, repeat or forgive a command, prints
// among its output, and repeats an interrupt, at which the engine would quit without saving its state.
const engineScript = `#!/bin/sh
here=$(pwd -P)
case $here/ in
"$(cd "$PLANGATE_UNIT_CACHE" && pwd -P)"/*) ;;
*) unset TF_PLUGIN_CACHE_DIR; exec "$PLANGATE_ENGINE" "$@" ;;
esac
case $1 in
"$PLANGATE_STEP") ;;
init) exit 0 ;;
*) exec "$PLANGATE_ENGINE" "$@" ;;
esac
[ ! -e "$PLANGATE_RECORD.status" ] || exit 1
: >"$PLANGATE_RECORD.status"
printf %s "${here##*/` + tfconfig.UnitCache + `/}" >"$PLANGATE_RECORD.dir"
[ -z "$PLANGATE_QUERY" ] || exec >"$PLANGATE_RECORD.out"
[ -z "$PLANGATE_CLI_CONFIG" ] || export TF_CLI_CONFIG_FILE="$PLANGATE_CLI_CONFIG"
trap : INT
"$PLANGATE_ENGINE" "$@"
status=$?
printf %s $status >"$PLANGATE_RECORD.status"
exit $status
`

// IsUnit reports whether the root is run through Terragrunt.
func (r Root) IsUnit() bool {
	_, err := os.Lstat(filepath.Join(r.Dir, tfconfig.UnitFile))
	return err == nil
}

// record is a file in which engineScript reports.
func (r Root) record(extension string) string { return filepath.Join(r.Scratch, "engine"+extension) }

// WorkDir is where the engine runs. That of a unit is known once Init has started the engine.
func (r Root) WorkDir() string {
	if !r.IsUnit() {
		return r.Dir
	}
	inside, err := os.ReadFile(r.record(".dir"))
	if err != nil || !filepath.IsLocal(string(inside)) {
		return r.Dir
	}
	return filepath.Join(r.Dir, tfconfig.UnitCache, string(inside))
}

// start runs a command of the engine, through Terragrunt if the root is a unit.
func (r Root) start(ctx context.Context, runner proc.Runner, c proc.Command) error {
	if !r.IsUnit() {
		if r.cliConfig != "" {
			c.Env = append(c.Env, "TF_CLI_CONFIG_FILE="+r.cliConfig)
		}
		return runner.Run(ctx, c)
	}
	terragrunt, err := exec.LookPath("terragrunt")
	if err != nil {
		return fmt.Errorf("terraform.dir has a %s, so install Terragrunt 1.0 or later: %w", tfconfig.UnitFile, err)
	}
	script, err := r.writeEngineScript()
	if err != nil {
		return err
	}
	if err := os.Remove(r.record(".status")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	env := slices.Concat(c.Env, []string{
		"PLANGATE_ENGINE=" + c.Path, "PLANGATE_STEP=" + c.Args[0], "PLANGATE_RECORD=" + r.record(""), "PLANGATE_UNIT_CACHE=" + filepath.Dir(script),
		"PLANGATE_CLI_CONFIG=" + r.cliConfig,
	})
	isQuery := c.Stdout != nil && c.Stdout != c.Stderr
	if isQuery {
		env = append(env, "PLANGATE_QUERY=1")
	}
	flags := []string{
		"run", "--tf-path=" + script, "--config=" + filepath.Join(r.Dir, tfconfig.UnitFile), "--non-interactive", "--no-color", "--no-tips",
		"--download-dir=" + filepath.Dir(script),
		"--no-auto-retry", "--no-auto-provider-cache-dir", "--tf-forward-stdout", "--log-level=error", "--log-format=bare", "--",
	}
	err = runner.Run(ctx, proc.Command{
		Path:   terragrunt,
		Args:   append(flags, c.Args...),
		Dir:    r.Dir,
		Env:    env,
		Stdout: c.Stderr,
		Stderr: c.Stderr,
	})
	if err = r.engineOutcome(err); err != nil || !isQuery {
		return err
	}
	answer, err := os.Open(r.record(".out"))
	if err != nil {
		return err
	}
	_, err = io.Copy(c.Stdout, answer)
	return errors.Join(err, answer.Close(), os.Remove(answer.Name()))
}

func (r Root) writeEngineScript() (string, error) {
	name := filepath.Join(tfconfig.UnitCache, "engine")
	script := filepath.Join(r.Dir, name)
	return script, r.inCheckoutAt(script, func(checkout *os.Root, path string) error {
		if err := errors.Join(checkout.MkdirAll(filepath.Dir(path), 0o700), checkout.RemoveAll(path)); err != nil {
			return err
		}
		return checkout.WriteFile(path, []byte(engineScript), 0o700)
	})
}

// engineOutcome takes Terragrunt's success only if it is the engine's too.
func (r Root) engineOutcome(terragruntErr error) error {
	const lastSignal = 128 + 64
	text, readErr := os.ReadFile(r.record(".status"))
	status, endErr := strconv.Atoi(string(text))
	switch {
	case readErr != nil && terragruntErr == nil:
		return errors.New("the engine was not run in " + tfconfig.UnitCache + ": remove the unit's exclude block, or its download_dir if that is in JSON or in a file that is not named .hcl")
	case readErr != nil:
		return terragruntErr
	case endErr != nil, status > 128 && status <= lastSignal:
		return errors.Join(terragruntErr, fmt.Errorf("%s was %w", Engine(r.Binary), proc.ErrKilled))
	case status != 0 && terragruntErr == nil:
		return &proc.ExitError{Program: Engine(r.Binary), Code: status}
	}
	return terragruntErr
}
