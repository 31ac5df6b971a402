package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/cache"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/identity"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/previewcode"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Runner opens sessions under one configuration.
type Runner struct {
	Catalog *catalog.Catalog
	Vault   Vault
	Log     *slog.Logger
	GitHub  git.Host
}

// Vault keeps a run's files, encrypted.
type Vault interface {
	Seal(ctx context.Context, run int64, name storage.File, write func(io.Writer) error) (hash string, err error)
	Unseal(ctx context.Context, run int64, name storage.File, read func(io.Reader) error) (hash string, err error)
	KeyedHash(data []byte) string
	LastWritten(ctx context.Context, env string) (run int64, err error)
	DropWritten(ctx context.Context, env string, before int64) error
}

// Job is what a session is for.
type Job struct {
	Env      *catalog.Environment
	Run      *policy.Run
	Engine   string // the one that the environment has been using, if any
	Playbook policy.PlaybookHistory
	// Arguments are those of the settled commit.
	Arguments policy.Arguments
	// OnState is told of the Terraform state, and of the engine, before anything is planned or applied. It may refuse.
	OnState func(ctx context.Context, found *policy.StateIdentity, engine string) error
	// Fetched are the repositories that merged code has read with the bot's token, and OnFetched is told of more.
	Fetched   []string
	OnFetched func(ctx context.Context, repos []string) error
	// OnActed is told what a check of the playbook has really changed, whatever becomes of the check.
	OnActed func(ctx context.Context, tasks []policy.Task) error
}

// Session is one use of an environment's tools. Whoever has one holds the environment's lease.
type Session struct {
	job        Job
	env        *catalog.Environment
	run        *policy.Run
	unmerged   bool // the code is a pull request's
	vault      Vault
	github     git.Host
	issuer     identity.Issuer
	dataDir    string
	log        *slog.Logger
	mask       *mask.Masker // learns the secrets that the session brings to light
	configured *mask.Masker // knows only those of the configuration

	// The path is the same for every session, because a saved plan can depend on it.
	home      string
	workspace string
	scratch   string // for files that we share with the tools
	temp      string // for the tools' own
	cache     *cache.Cache
	rootCode  func() previewcode.RootCode // as it was before the first init

	runner   proc.Runner
	root     *terraform.Root // nil without Terraform
	state    terraform.State
	identity *policy.StateIdentity // of that state

	inRepository func(path string) bool // nil outside a preview
	droppedOut   []string               // the hosts that the recheck left out

	files                   []*os.File
	planLogs, guardrailLogs []*os.File
}

// Open starts a session in a fresh folder. The caller must close it.
func (r Runner) Open(ctx context.Context, job Job) (*Session, error) {
	s, err := r.Attach(job)
	if err != nil {
		return nil, err
	}
	if e := s.rescueState(ctx); e != nil { // a session that died has left one
		s.Close()
		return nil, e
	}
	return s, s.makeFolders()
}

// Attach returns a session whose folder is as the last one left it.
func (r Runner) Attach(job Job) (*Session, error) {
	s := &Session{home: workFolder(r.Catalog.Config.DataDir, job.Env.Name)}
	return s, r.equip(s, job, job.Env.ToolSecrets.Credentials)
}

// OpenUnmerged is Open for a pull request's code. It can write nothing that real runs read, and has none of their credentials:
// not the bot's home folder, and not its SSH agent.
func (r Runner) OpenUnmerged(job Job) (*Session, error) {
	s := &Session{unmerged: true, home: pullFolder(r.Catalog.Config.DataDir, job.Env.Name)}
	if err := r.equip(s, job, job.Env.ToolSecrets.ForPulls); err != nil {
		return nil, err
	}
	return s, s.makeFolders()
}

func (r Runner) equip(s *Session, job Job, credentials config.Credentials) error {
	s.job = job
	s.env = job.Env
	s.run = job.Run
	s.vault = r.Vault
	s.github = r.GitHub
	s.dataDir = r.Catalog.Config.DataDir
	s.log = r.Log
	s.mask = r.Catalog.NewMasker()
	s.configured = r.Catalog.Mask
	s.workspace = filepath.Join(s.home, "repo")
	s.scratch = filepath.Join(s.home, "scratch")
	s.temp = s.tempFolder()
	s.cache = s.newCache()

	confined, err := s.confine(r.Catalog)
	if err != nil {
		return err
	}
	env := proc.Inherited()
	if confined != nil {
		env = append(env, s.privateEnv()...)
	}
	if s.env.User != nil {
		env = append(env, s.env.User.Environ()...)
	}
	if s.unmerged {
		env = append(env, "HOME="+s.privateHome(), "SSH_AUTH_SOCK=")
	}
	s.runner = proc.Runner{
		Env: slices.Concat(env, Environ(s.env.Env), Environ(credentials.Variables)), Timeout: time.Duration(s.env.Timeout),
		User: s.env.User, Folders: []string{s.workspace, s.scratch, s.pluginFolder(), s.temp, s.privateHome()}, Sandbox: confined,
	}
	t := s.env.Terraform
	if t == nil {
		return nil
	}
	// Without terraform.binary, an environment stays on the engine that it has been using.
	binary, err := terraform.Find(cmp.Or(t.Binary, job.Engine))
	if err != nil && t.Binary == "" && job.Engine != "" {
		err = fmt.Errorf("%s has been using %s, and changes engine only when terraform.binary says so: %w", s.env.Name, job.Engine, err)
	}
	s.root = &terraform.Root{
		Runner: s.runner, Binary: binary, Checkout: s.workspace, Dir: s.path(t.Dir, "."), Workspace: t.Workspace,
		BackendConfig: credentials.BackendConfig, Cache: s.cache, Plugins: s.pluginFolder(), Private: s.home,
		Scratch: s.scratch, Mask: s.mask, Speculative: s.unmerged,
		LockTimeout: time.Duration(t.LockTimeout),
	}
	s.root.RunsCodeAtInit = func() bool { return s.rootCode().RunsAtInit }
	s.root.Risks = s.env.Risks.Book()
	s.root.SettledArguments = job.Arguments
	if s.env.Ansible != nil {
		s.root.Inventory = s.env.Ansible.InventoryFromOutput
	}
	for _, file := range t.VarFiles {
		if s.mayRead(file) {
			s.root.VarFiles = append(s.root.VarFiles, s.path(t.Dir, file))
		}
	}
	return err
}

func (s *Session) makeFolders() (err error) {
	if err := errors.Join(s.removeFolders(), os.MkdirAll(s.scratch, 0o700), os.Mkdir(s.pluginFolder(), 0o700)); err != nil {
		return err
	}
	if err := s.makeToolFolders(); err != nil {
		return err
	}
	// Another user may pass through the folders above its own, but not list them, or replace what is in them.
	for _, dir := range []string{s.home, filepath.Dir(s.temp)} {
		for ; s.runner.User != nil && strings.HasPrefix(dir, s.dataDir); dir = filepath.Dir(dir) {
			if err := os.Chmod(dir, 0o711); err != nil {
				return err
			}
		}
	}
	s.runner.RunningLock, err = s.keep(proc.NewRunningLock(s.runningLockFile()))
	if s.root != nil {
		s.root.Runner = s.runner
	}
	return err
}

// Close removes everything, since it holds secrets, unless it holds the only record of an apply.
func (s *Session) Close() {
	for _, file := range s.files {
		_ = file.Close() // already read back, and about to be deleted
	}
	if path, found := s.erroredState(); found {
		s.log.Error("cannot clean up the workspace", "env", s.env.Name, "error", path+" could not be sealed, so it stays where it is")
	} else if err := s.removeFolders(); err != nil {
		s.log.Error("cannot clean up the workspace", "env", s.env.Name, "error", err)
	}
}

func (s *Session) removeFolders() error {
	return errors.Join(workspace.Remove(s.temp), workspace.Remove(s.home))
}

// mayRead keeps the server's own files, which are there because they are secret, from unmerged code.
func (s *Session) mayRead(file string) bool { return !s.unmerged || !filepath.IsAbs(file) }

func (s *Session) erroredState() (path string, found bool) {
	if s.root == nil || s.unmerged {
		return "", false
	}
	return s.root.ErroredState()
}

// rescueState seals a state that the backend would not take. The environment is then locked:
// a plan against the old state would create everything a second time.
func (s *Session) rescueState(ctx context.Context) *outcome.Ending {
	path, found := s.erroredState()
	if !found {
		return nil
	}
	where := pushAdvice(s.env.Name)
	_, err := s.sealFile(context.WithoutCancel(ctx), storage.ErroredState, path)
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil {
		where = fmt.Sprintf("It could not be put away (%v), and is at %s. Move it away, and restore it with `terraform state push`.", err, path)
	}
	e := outcome.Failed(policy.Failure{
		Layer: policy.LayerTerraform, Summary: "Terraform could not save its state, and left it in errored.tfstate.",
		Next: where + " " + outcome.LookAtTheState(s.env.Name),
	})
	e.Result.Unknown = true
	return e
}

// path resolves a file from the configuration, which is absolute or relative to a folder of the repository.
func (s *Session) path(dir config.RepoPath, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(s.workspace, string(dir), file)
}

func (s *Session) planFile() string { return filepath.Join(s.scratch, "saved.tfplan") }

func (s *Session) runningLockFile() string { return filepath.Join(s.home, "running") }

// Environ writes variables as a program's environment has them.
func Environ(variables map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
