package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

func (d *diagnosis) checkBranches(ctx context.Context, branches []*remoteBranch) {
	trees := make([]*git.Tree, len(branches))
	failures := make([]error, len(branches))
	var fetches errgroup.Group
	fetches.SetLimit(8)
	for i, s := range branches {
		fetches.Go(func() error {
			d.progress("Fetching " + s.String())
			trees[i], failures[i] = s.fetch(ctx, filepath.Join(d.scratch, strconv.Itoa(i)+".git"))
			return nil
		})
	}
	_ = fetches.Wait() // each has its own failure
	for i, s := range branches {
		note := d.About(checkup.Repository, s.String())
		if err := failures[i]; err != nil {
			fix := `check that git can reach it from here, and that the token or App has "Contents: read"`
			if s.cloneURL != "" {
				fix = "check clone_url, and that this user's git can fetch it without a prompt"
			}
			note.Fail("%s: %s", d.words(err), fix)
			d.skipFiles(s.environments...)
			continue
		}
		note.Pass("git can fetch it")
		for _, env := range s.environments {
			d.fetchLinked(ctx, s, env, trees[i])
			d.progress("Reading the files of " + env.Name)
			d.checkEnvironment(ctx, env, trees[i])
		}
		_ = trees[i].Close() // it was only read
	}
}

func (s *remoteBranch) fetch(ctx context.Context, dir string) (*git.Tree, error) {
	mirror, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	fetch := func(ctx context.Context, branch string) (string, error) {
		return mirror.Fetch(ctx, s.address, s.token, branch)
	}
	// A large repository may take minutes. Asking first for a branch that is not there tells that from a dead host.
	knocking, cancel := context.WithTimeoutCause(ctx, checkup.Patience, errors.New("its host does not answer"))
	defer cancel()
	if _, err := fetch(knocking, "plangate-doctor"); err != nil && !errors.Is(err, git.ErrNoBranch) {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	ctx, cancel = context.WithTimeout(ctx, source.FetchTimeout)
	defer cancel()
	head, err := fetch(ctx, s.branch)
	if err != nil {
		return nil, err
	}
	return mirror.Tree(ctx, head)
}

func (d *diagnosis) skipFiles(environments ...*config.Environment) {
	for _, env := range environments {
		d.About(checkup.Files, env.Name).Skip("not checked until the branch can be fetched")
		if env.Terraform != nil {
			d.About(checkup.State, env.Name).Skip("not checked until the branch can be fetched")
		}
	}
}

// checkEnvironment builds the workspace as a job would, so that links and `watch` count as they will.
func (d *diagnosis) checkEnvironment(ctx context.Context, env *config.Environment, tree *git.Tree) {
	top := filepath.Join(d.scratch, "repo")
	watched, err := watch.Resolve(tree, catalog.WatchSpec(env))
	if err == nil {
		err = workspace.Build(tree, watched, top)
	}
	if err != nil {
		d.About(checkup.Files, env.Name).Fail("%s", d.words(err))
	} else {
		d.checkFiles(env, top, watched)
	}
	switch t := env.Terraform; {
	case t == nil:
	case err != nil || watched.Unsupported != "" || len(watched.Missing) > 0 && watched.Missing[0] == string(t.Dir):
		d.About(checkup.State, env.Name).Skip("not checked until the root can be read")
	default:
		d.checkState(ctx, env, top, tree)
	}
}

func (d *diagnosis) checkFiles(env *config.Environment, top string, watched *watch.Set) {
	note := d.About(checkup.Files, env.Name)
	if why, fix := tfconfig.Unsupported(watched.Unsupported); why != "" {
		note.Fail("%s %s. %s", watched.Unsupported, why, fix)
		return
	}
	missing := watched.Missing
	before := len(d.Lines)
	for _, name := range missing {
		if t := env.Terraform; t != nil && name == string(t.Dir) {
			note.Fail("%s has no Terraform files in %s: correct terraform.dir, which starts at the top of the repository", env.Branch, name)
		} else {
			note.Fail("%s has no playbook %s: correct ansible.dir or ansible.playbook", env.Branch, name)
		}
	}
	look := func(complain func(string, ...any), key string, dir config.RepoPath, file string) {
		if filepath.IsAbs(file) {
			if _, err := os.Stat(file); err != nil && d.works(env) {
				complain("%v: put it on this machine, or correct %s", err, key)
			}
		} else if _, err := os.Stat(filepath.Join(top, string(dir), file)); err != nil && len(missing) == 0 {
			complain("%s is not among the watched files on %s: commit it, add it to watch, or correct %s", filepath.Join(string(dir), file), env.Branch, key)
		}
	}
	if t := env.Terraform; t != nil {
		for _, file := range t.VarFiles {
			look(note.Fail, "terraform.var_files", t.Dir, file)
		}
	}
	if a := env.Ansible; a != nil {
		look(note.Fail, "ansible.vault_password_file", a.Dir, a.VaultPasswordFile)
		absent := note.Fail
		if env.Terraform != nil {
			absent = note.Warn // Terraform may write it
		}
		for _, file := range a.Inventory {
			if _, fromOutput := a.FilesFromOutputs[file]; !fromOutput && !strings.Contains(file, ",") { // or it is a list of hosts
				look(absent, "ansible.inventory", a.Dir, file)
			}
		}
	}
	for _, g := range guardrailsOf(env) {
		if program, inRepository := programOf(g); inRepository {
			look(note.Fail, "the guardrail "+g.Name, g.Dir, program)
		}
	}
	if len(d.Lines) == before {
		note.Pass("%s has the folders and files that the configuration names", env.Branch)
	}
}

func (d *diagnosis) checkState(ctx context.Context, env *config.Environment, top string, tree *git.Tree) {
	t := env.Terraform
	note := d.About(checkup.State, env.Name)
	credentials := env.Unexpanded()
	if tools, read := d.secrets.Tools[env.Name]; read {
		credentials = tools.Credentials
	}
	binary, _ := terraform.Find(t.Binary) // a missing one has its own line
	root := terraform.Root{
		Binary: cmp.Or(binary, t.Binary), Checkout: top, Dir: filepath.Join(top, string(t.Dir)), Workspace: t.Workspace,
		BackendConfig: credentials.BackendConfig, Mask: d.mask, Scratch: d.scratch, Runner: d.probeRunner(),
	}
	if user, err := proc.LookupUser(env.RunAs); env.RunAs != "" && err == nil {
		root.Runner.Env = append(root.Runner.Env, user.Environ()...)
	}
	root.Runner.Env = slices.Concat(root.Runner.Env, runner.Environ(env.Env), runner.Environ(credentials.Variables))
	if err := root.CheckApplyVariables(env.Apply.Names()); err != nil {
		d.About(checkup.Secrets, env.Name).Fail("%v", err)
	}
	if d.works(env) {
		d.checkInputs(env, root, tree)
	}
	if binary != "" && d.works(env) {
		d.checkPin(ctx, env, root)
	}
	switch backend, err := root.ReadBackend(filepath.Join(d.config.DataDir, "work", env.Name)); {
	case errors.Is(err, terraform.ErrStateInWorkspace):
		note.Fail("%v", err)
	case err != nil:
		note.Skip("not checked, as %s; every run checks it before it plans", d.words(err))
	default:
		if d.works(env) { // elsewhere, its token is not known
			if err := root.CheckLocalExecution(ctx, backend); err != nil {
				note.Fail("%s", d.words(err))
				return
			}
		}
		d.checkStateIsOwn(env, note, backend.Type, root.Location(backend))
	}
}

// checkStateIsOwn can judge only by the settings. A run also compares the states themselves.
func (d *diagnosis) checkStateIsOwn(env *config.Environment, note checkup.Note, backend, location string) {
	if backend == "local" { // each worker has a disk of its own
		location += " on " + string(env.Queue)
	}
	other, taken := d.stateOwners[location]
	switch {
	case !taken:
		d.stateOwners[location] = env.Name
		note.Pass("kept outside the workspace, by the %s backend", backend)
	case slices.Contains([]string{"local", "s3", "gcs", "azurerm", "http"}, backend) || strings.Contains(location, "conn_str"):
		note.Fail("its settings lead to the state of %s, so its runs are stopped: give it a path, key or workspace of its own", other)
	default:
		note.Warn("its %s backend has the settings of %s: unless they reach different servers, its runs are stopped", backend, other)
	}
}
