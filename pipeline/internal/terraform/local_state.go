package terraform

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// LocalState returns the file that backend_config gives a local backend, or "".
func (r Root) LocalState() string {
	return r.stateFile(Backend{Type: "local", Settings: r.BackendConfig})
}

func (r Root) stateFile(backend Backend) string {
	if path, _ := r.localPath(backend); backend.Type == "local" && filepath.IsAbs(path) {
		return path
	}
	return ""
}

// confine returns the Runner for one step, and what to do after it.
func (r Root) confine(ctx context.Context, step string) (runner proc.Runner, after func(), err error) {
	runner = r.Runner
	after = func() {}
	switch step {
	case "init":
		if r.Cache != nil {
			runner.Sandbox = runner.Sandbox.Owning(r.Plugins)
		}
		return runner, after, nil
	case "apply":
		runner.Sandbox = runner.Sandbox.Approved()
	}
	if runner.Sandbox == nil || r.Speculative {
		return runner, after, nil
	}
	backend, err := r.chosenBackend()
	state := r.stateFile(backend)
	if err != nil || state == "" {
		return runner, after, err
	}
	if err := runner.Sandbox.CheckState(state); err != nil {
		return runner, after, err
	}
	if step != "plan" && step != "apply" {
		return runner, after, nil
	}
	return openState(ctx, runner, state, step == "apply")
}

// openState lets Terraform lock and write a state in a folder where it can make no file, such as the one that holds
// data_dir. It writes each of its files in place, and takes an empty state for none, so they are made for it.
func openState(ctx context.Context, runner proc.Runner, state string, applies bool) (_ proc.Runner, after func(), err error) {
	folder, name := filepath.Split(state)
	after = func() {}
	if runner.Sandbox.CanCreateIn(folder) {
		_ = runner.Create(ctx, folder) // Terraform's to report
		return runner, after, nil
	}
	lockInfo := "." + name + ".lock.info"
	names := []string{name, lockInfo}
	if applies {
		names = append(names, name+".backup")
	}
	if _, err := os.Lstat(folder + lockInfo); err != nil {
		after = func() { _ = os.Remove(folder + lockInfo) } // one that stays locks nothing
	}
	if err := runner.Create(ctx, folder, names...); err != nil {
		return runner, after, fmt.Errorf("cannot make the state's files in %s, which the tools' user must be able to write: %w", folder, err)
	}
	for _, name := range names {
		if info, err := os.Lstat(folder + name); err == nil && info.Mode().IsRegular() {
			runner.Sandbox = runner.Sandbox.Opening(folder + name)
		}
	}
	return runner, after, nil
}
