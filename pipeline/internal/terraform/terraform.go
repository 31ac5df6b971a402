package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/cache"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/planjson"
	"github.com/plangate/plangate/policy/risk"
)

// Find returns the absolute path of binary or, if that is empty, of the first of terraform and tofu on PATH.
func Find(binary string) (string, error) {
	if binary != "" {
		path, err := exec.LookPath(binary)
		if err != nil {
			return "", fmt.Errorf("%w: install it, or set terraform.binary to the path of terraform or tofu", err)
		}
		return filepath.Abs(path)
	}
	for _, name := range []string{"terraform", "tofu"} {
		if path, err := Find(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither terraform nor tofu is on PATH: install Terraform or OpenTofu, or set terraform.binary to its path")
}

// Root is a root module in one job's workspace. The logs that its methods take are raw, and are
// read back by name; mask them only afterwards, when Mask has learnt what the step revealed.
type Root struct {
	Runner        proc.Runner
	Binary        string
	Checkout      string            // the job's workspace
	Dir           string            // absolute
	Workspace     string            // Terraform's; empty for the default
	VarFiles      []string          // absolute
	BackendConfig map[string]string // may hold secrets
	Cache         *cache.Cache      // nil for none
	Plugins       string            // with a Cache, a folder of the job's that only init can write
	Private       string            // an existing folder that no tool can reach, which the caller deletes
	Scratch       string            // an existing private folder outside Checkout, which the caller deletes
	Mask          *mask.Masker
	// RunsCodeAtInit, unless nil, tells whether the repository's code could swap a provider while init downloads it.
	RunsCodeAtInit func() bool
	// Speculative is for unmerged code: it takes no state lock, and gets no backend setting that may be a secret.
	Speculative bool
	Request     policy.Request // what a plan destroys, replaces or targets
	LockTimeout time.Duration  // how long to wait for the state's lock

	// These only help to explain a plan.
	Inventory        string // the output that lists the playbook's hosts, if any
	SettledArguments policy.Arguments
	Risks            risk.Book

	cliConfig string // a file that the engine reads in place of the user's
}

// Env is what any program needs to run Terraform in the initialised root, as an inventory script may.
func (r Root) Env() []string {
	env := []string{
		"TF_DATA_DIR=",
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
		"TF_FORCE_LOCAL_BACKEND=1", // even if a workspace's execution mode changes after it was checked
		"CHECKPOINT_DISABLE=1",
	}
	// Empty overrides the Runner's. A cloud block that names its workspace refuses even that, so it is left out if it can be.
	if r.namedWorkspace() != "" || r.Runner.Getenv("TF_WORKSPACE") != "" {
		env = append(env, "TF_WORKSPACE="+r.namedWorkspace())
	}
	return env
}

func (r Root) namedWorkspace() string {
	if r.Workspace == "default" {
		return ""
	}
	return r.Workspace
}

// Engine returns "tofu" or "terraform", by the program's name.
func Engine(binary string) string {
	if strings.Contains(filepath.Base(binary), "tofu") {
		return "tofu"
	}
	return "terraform"
}

func (r Root) isOpenTofu() bool { return Engine(r.Binary) == "tofu" }

func (r Root) varFileFlags() []string {
	var flags []string
	for _, file := range r.VarFiles {
		flags = append(flags, "-var-file="+file)
	}
	return flags
}

// run runs one step with its diagnostics, and unless stdout is another file all its output, added to log.
func (r Root) run(ctx context.Context, step string, args []string, stdout, log *os.File) error {
	start, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return &Error{Step: step, Err: err}
	}
	env := r.Env()
	if r.Cache != nil {
		env = append(env, "TF_PLUGIN_CACHE_DIR="+r.Plugins)
	}
	runner, after, err := r.confine(ctx, args[0])
	defer after()
	if err != nil {
		return &Error{Step: step, Detail: err.Error(), Err: err}
	}
	err = r.start(ctx, runner, proc.Command{Path: r.Binary, Args: args, Dir: r.Dir, Env: env, Stdout: stdout, Stderr: log})
	if err != nil {
		return diagnose(step, err, log.Name(), start)
	}
	return nil
}

// query runs a step that prints JSON, secrets and all, and hands that to read.
func (r Root) query(ctx context.Context, step string, operands []string, read func(io.Reader) error) error {
	out, err := proc.Capture(r.Scratch)
	if err != nil {
		return &Error{Step: step, Err: err}
	}
	defer out.Discard()
	r, done, err := r.readingStored()
	defer done()
	if err != nil {
		return &Error{Step: step, Err: err}
	}

	args := append(strings.Fields(step), "-no-color")
	if r.isOpenTofu() { // its backend, module sources and encryption may use variables
		args = append(args, r.varFileFlags()...)
	}
	if err := r.run(ctx, step, append(args, operands...), out.Stdout, out.Stderr); err != nil {
		return err
	}
	info, err := out.Stdout.Stat()
	if err == nil && step == "show" {
		err = planjson.CheckPlanSize(info.Size())
	}
	if err == nil {
		err = read(io.NewSectionReader(out.Stdout, 0, info.Size()))
	}
	if err != nil {
		return &Error{Step: step, Detail: err.Error(), Err: err}
	}
	return nil
}
