package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// job is one use of an environment's tools. Whoever has one holds the environment's lease.
type job struct {
	env        *config.Environment
	run        *policy.Run
	store      *storage.Store
	mask       *mask.Masker // learns the secrets that the job brings to light
	configured *mask.Masker // knows only those of the configuration

	// The path is the same for every job, because a saved plan can depend on it.
	home                    string
	workspace               string
	scratch                 string
	runner                  proc.Runner
	root                    *terraform.Root // nil without Terraform
	state                   terraform.State
	identity                *policy.StateIdentity // of that state, once it is claimed
	claimState              func(context.Context, *job) error
	cache                   string
	files                   []*os.File
	planLogs, guardrailLogs []*os.File
	speculative             bool // the code is not merged
}

// newJob leaves the workspace for the caller to build or restore. The caller must close the job.
func (p *Pipeline) newJob(ctx context.Context, env *config.Environment, run *policy.Run) (*job, error) {
	j, err := p.leftJob(ctx, env, run)
	if err != nil {
		return nil, err
	}
	// A job that died may have left one.
	if e := j.rescueState(ctx); e != nil {
		p.closeJob(j) // its error would be lost beside the ending
		return nil, e
	}
	return j, j.open(p.Config.DataDir)
}

// leftJob is a job whose folder is as the last one left it.
func (p *Pipeline) leftJob(ctx context.Context, env *config.Environment, run *policy.Run) (*job, error) {
	j := &job{env: env, run: run, home: filepath.Join(p.Config.DataDir, "work", env.Name), cache: filepath.Join(p.Config.DataDir, "cache", env.Name)}
	return j, p.equip(ctx, j, p.secrets.Tools[env.Name].Credentials)
}

// newTrialJob is newJob for unmerged code. It shares no folder, cache or credential with real runs:
// not the bot's home folder, and not its SSH agent.
func (p *Pipeline) newTrialJob(ctx context.Context, env *config.Environment, scope policy.Scope) (*job, error) {
	dir := filepath.Join(p.Config.DataDir, "pulls", env.Name)
	j := &job{
		env: env, run: &policy.Run{State: policy.Planning, Scope: scope}, speculative: true,
		home: filepath.Join(dir, "work"), cache: filepath.Join(dir, "cache"),
	}
	if err := p.equip(ctx, j, p.secrets.Tools[env.Name].ForPulls); err != nil {
		return nil, err
	}
	return j, j.open(p.Config.DataDir)
}

func (p *Pipeline) equip(ctx context.Context, j *job, credentials config.Credentials) error {
	j.store, j.mask, j.configured = p.Store, p.newMasker(), p.mask
	j.workspace, j.scratch = filepath.Join(j.home, "repo"), filepath.Join(j.home, "scratch")
	env, user := proc.Inherited(), p.users[j.env.Name]
	if user != nil {
		env = append(env, user.Environ()...)
	}
	if j.speculative {
		env = append(env, "HOME="+j.scratch, "SSH_AUTH_SOCK=")
	}
	j.runner = proc.Runner{
		Env: slices.Concat(env, assignments(j.env.Env), assignments(credentials.Variables)), Timeout: time.Duration(j.env.Timeout),
		User: user, Folders: []string{j.workspace, j.scratch, j.cache},
	}
	t := j.env.Terraform
	if t == nil {
		return nil
	}
	history, err := p.Store.Environment(ctx, j.env.Name)
	if err != nil {
		return err
	}
	binary, err := findEngine(j.env, history)
	j.claimState = p.claimState
	j.root = &terraform.Root{
		Runner: j.runner, Binary: binary, Checkout: j.workspace, Dir: j.path(t.Dir, "."), Workspace: t.Workspace,
		BackendConfig: credentials.BackendConfig, Cache: j.cache, Scratch: j.scratch, Mask: j.mask, Speculative: j.speculative,
		LockTimeout: time.Duration(t.LockTimeout),
	}
	for _, file := range t.VarFiles {
		if j.mayRead(file) {
			j.root.VarFiles = append(j.root.VarFiles, j.path(t.Dir, file))
		}
	}
	return err
}

// open makes the job's folder afresh.
func (j *job) open(dataDir string) (err error) {
	if err := errors.Join(workspace.Remove(j.home), os.MkdirAll(j.scratch, 0o700), os.MkdirAll(j.cache, 0o700)); err != nil {
		return err
	}
	// Another user may pass through the folders above its own, but not list them, or replace what is in them.
	for _, dir := range []string{j.home, filepath.Dir(j.cache)} {
		for ; j.runner.User != nil && strings.HasPrefix(dir, dataDir); dir = filepath.Dir(dir) {
			if err := os.Chmod(dir, 0o711); err != nil {
				return err
			}
		}
	}
	j.runner.RunningLock, err = j.keep(proc.NewRunningLock(j.witnessFile()))
	if j.root != nil {
		j.root.Runner = j.runner
	}
	return err
}

// mayRead keeps the server's own files, which are there because they are secret, from unmerged code.
func (j *job) mayRead(file string) bool { return !j.speculative || !filepath.IsAbs(file) }

// close removes everything, since it holds secrets, unless it holds the only record of an apply.
func (j *job) close() error {
	for _, file := range j.files {
		_ = file.Close() // already read back, and about to be deleted
	}
	if path, found := j.erroredState(); found {
		return fmt.Errorf("%s could not be sealed, so it stays where it is", path)
	}
	return workspace.Remove(j.home)
}

func (p *Pipeline) closeJob(j *job) {
	if err := j.close(); err != nil {
		p.log.Error("cannot clean up the workspace", "env", j.env.Name, "error", err)
	}
}

func (j *job) erroredState() (path string, found bool) {
	if j.root == nil || j.speculative {
		return "", false
	}
	return j.root.ErroredState()
}

// rescueState seals a state that the backend would not take. The environment then shuts:
// a plan against the old state would create everything a second time.
func (j *job) rescueState(ctx context.Context) *ending {
	path, found := j.erroredState()
	if !found {
		return nil
	}
	where := fmt.Sprintf("Get it with `plangate show %d --errored-state`", j.run.ID)
	_, err := j.sealFile(context.WithoutCancel(ctx), storage.ErroredState, path)
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil {
		where = fmt.Sprintf("It could not be put away (%v), and is at %s. Move it away", err, path)
	}
	e := failed(policy.Failure{
		Layer: policy.LayerTerraform, Summary: "Terraform could not save its state, and left it in errored.tfstate.",
		Next: where + " and restore it with `terraform state push`. " + lookAtTheState(j.env.Name),
	})
	e.result.Unknown = true
	return e
}

// path resolves a file from the configuration, which is absolute or relative to a folder of the repository.
func (j *job) path(dir config.RepoPath, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(j.workspace, string(dir), file)
}

func (j *job) planFile() string { return filepath.Join(j.scratch, "saved.tfplan") }

func assignments(variables map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
