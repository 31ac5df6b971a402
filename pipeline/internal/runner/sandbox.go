package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/sandbox"
	"github.com/plangate/plangate/pipeline/internal/terraform"
)

// Sandbox returns what holds for every tool under a configuration, or nil if there is no sandbox.
// It covers the programs of all environments, since one's preview must not change another's.
func Sandbox(c *config.Config) *sandbox.Policy {
	if _, err := sandbox.ABI(); err != nil || c.Sandbox == config.SandboxOff {
		return nil
	}
	p := &sandbox.Policy{Hidden: sandbox.Hidden(c.DataDir), Homes: append(homes(""), "/opt")}
	programs := []string{"git", "ssh", "python3", "terraform", "tofu", "terragrunt"}
	variables := proc.Inherited()
	for _, env := range c.Environments {
		programs = append(programs, programsOf(env)...)
		variables = append(variables, slices.Concat(Environ(env.Env), Environ(env.Apply.Env))...)
		if env.RunAs != "" {
			p.Homes = append(p.Homes, homes(env.RunAs)...)
		}
		if home := env.Env["HOME"]; filepath.IsAbs(home) {
			p.Homes = append(p.Homes, home)
		}
	}
	slices.Sort(programs) // thousands of environments name the same few
	slices.Sort(variables)
	p.Programs = sandbox.Programs(slices.Compact(programs), slices.Compact(variables))
	return p
}

// homes returns a user's home folder or, with no name, ours. Ours can be two, as ssh does not go by HOME.
func homes(name string) (folders []string) {
	account, err := user.Lookup(name)
	if name == "" {
		folders = append(folders, os.Getenv("HOME"))
		account, err = user.Current()
	}
	if err == nil {
		folders = append(folders, account.HomeDir)
	}
	// A container gives "/" to a user who has none.
	return slices.Compact(slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) || folder == "/" }))
}

// programsOf may return files that are not programs.
func programsOf(env *config.Environment) []string {
	programs := catalog.WatchSpec(env).OnServer()
	if t := env.Terraform; t != nil {
		programs = append(programs, t.Binary)
	}
	if a := env.Ansible; a != nil {
		folder, _ := filepath.Split(a.Binary)
		programs = append(programs, a.Binary, folder+"ansible-galaxy", folder+"ansible-config", a.VaultPasswordFile)
	}
	for _, g := range env.Guardrails {
		program := g.Name
		if len(g.Run) > 0 {
			program = g.Run[0]
		}
		programs = append(programs, program)
	}
	for _, check := range env.Verify {
		programs = append(programs, check.Run[0])
	}
	return programs
}

// CheckSandbox refuses an environment whose tools could not be confined, or could not work once they are.
// shared is what Sandbox returns for c.
func CheckSandbox(c *config.Config, shared *sandbox.Policy, env *config.Environment, secrets config.ToolSecrets) error {
	if err := checkKernel(c, env); err != nil {
		return err
	}
	if shared == nil {
		return nil
	}
	p := *shared
	p.Own = []string{workFolder(c.DataDir, env.Name)}
	for _, home := range homes(env.RunAs) {
		if hidden := p.Hiding(home); hidden != "" {
			return fmt.Errorf("the tools' home folder %s lies in %s, which the sandbox hides from them: move data_dir to a folder of its own, or give their user another home", home, hidden)
		}
	}
	for _, path := range givenToTools(env, secrets) {
		if hidden := p.Hiding(path); hidden == path && path != c.DataDir {
			return fmt.Errorf("environment %s gives its tools %s, which the sandbox hides as plangate's configuration or a _FILE secret: give them a copy under another name", env.Name, path)
		} else if hidden != "" {
			return fmt.Errorf("environment %s gives its tools %s, and the sandbox hides %s from them: move it elsewhere, and correct the setting", env.Name, path, hidden)
		}
	}
	if t := env.Terraform; t != nil {
		// Other backends have a path too, but only the root can say which one it uses.
		state := terraform.Root{Workspace: t.Workspace, BackendConfig: secrets.BackendConfig}.LocalState()
		if err := p.CheckState(state); state != "" && err != nil {
			return fmt.Errorf("environment %s: %w", env.Name, err)
		}
	}
	return nil
}

func checkKernel(c *config.Config, env *config.Environment) error {
	if _, err := sandbox.ABI(); err != nil && c.Sandbox != config.SandboxOff && env.RunAs == "" {
		return fmt.Errorf("%w, so the tools of %s could read plangate's keys: give it `run_as`, or accept that with `sandbox: off`", err, env.Name)
	}
	return nil
}

// givenToTools returns the absolute paths in an environment's settings.
func givenToTools(env *config.Environment, secrets config.ToolSecrets) []string {
	texts := programsOf(env)
	for _, variables := range []map[string]string{env.Env, secrets.Variables, env.Apply.Env, secrets.ForApply} {
		texts = append(texts, slices.Sorted(maps.Values(variables))...)
	}
	for _, name := range []string{"PATH", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR", "TF_CLI_CONFIG_FILE"} {
		if _, replaced := env.Env[name]; !replaced {
			texts = append(texts, filepath.SplitList(os.Getenv(name))...)
		}
	}
	if env.Ansible != nil {
		for _, arg := range env.Ansible.Args {
			texts = append(texts, arg[strings.LastIndexAny(arg, "=@")+1:])
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return !filepath.IsAbs(text) })
}

// confine gives the session's tools their own folders, and no others of plangate's.
func (s *Session) confine(c *catalog.Catalog) (*sandbox.Policy, error) {
	p := Sandbox(c.Config)
	if p == nil {
		return nil, checkKernel(c.Config, s.env.Environment)
	}
	p.Withheld = s.withheld(c.Environments, p.Homes)
	p.Own = []string{s.workspace, s.temp, s.privateHome()}
	p.Plain = []string{s.scratch}
	p.Readable = []string{s.pluginFolder()}
	p.Lent = s.cache.Borrowed
	return p, nil
}

// privateHome is the home folder of unmerged code.
func (s *Session) privateHome() string { return filepath.Join(s.home, "home") }

// longestTemp leaves room for a socket's name, within the 104 bytes that its whole path may have.
const longestTemp = 64

// tempFolder is in data_dir, where no other job can reach it, unless that path is too long for sockets.
// It is not in the session's folder, since an environment's name can be of any length.
func (s *Session) tempFolder() string {
	name := s.vault.KeyedHash([]byte(s.home))[:12]
	if folder := filepath.Join(s.dataDir, "tmp", name); len(folder) <= longestTemp {
		return folder
	}
	return filepath.Join(os.TempDir(), "plangate-"+name)
}

// privateEnv keeps what the tools leave behind out of the home folder, and so away from later jobs.
func (s *Session) privateEnv() []string {
	return append(ansible.PrivateEnv(filepath.Join(s.temp, "p")), "TMPDIR="+s.temp, "XDG_CACHE_HOME="+filepath.Join(s.temp, "cache"))
}

func (s *Session) makeToolFolders() error {
	// Mkdir fails on a folder that a stranger has put in the way.
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.temp), 0o700), os.Mkdir(s.temp, 0o700), os.Mkdir(s.privateHome(), 0o700)); err != nil {
		return err
	}
	if home := s.runner.Getenv("HOME"); s.runner.Sandbox != nil && s.env.Ansible != nil && filepath.IsAbs(home) {
		_ = s.runner.Create(context.Background(), filepath.Join(home, ".ansible")) // without it, Ansible only warns
	}
	return nil
}

// playbook is the session's, with the rights of an apply and none of the connections that the recheck opened.
func (x *execution) playbook() ansible.Playbook {
	pb := x.Session.playbook()
	if pb.Runner.Sandbox != nil {
		pb.Runner.Sandbox = pb.Runner.Sandbox.Approved()
		pb.Runner.Env = slices.Concat(pb.Runner.Env, ansible.ConnectionEnv(filepath.Join(x.temp, "a")))
	}
	return pb
}
