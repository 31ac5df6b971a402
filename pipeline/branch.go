package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

const fetchTimeout = 10 * time.Minute

// branch is what the environments on one branch share: one poll, one fetch, one look.
type branch struct {
	*repository
	name         string
	environments []*config.Environment

	looking sync.Mutex
	looked  atomic.Pointer[string] // the head at the last look, unless that look failed
}

type repository struct {
	repo     string
	cloneURL string // empty for the one that GitHub reports
	dir      string

	opening sync.Mutex
	opened  *git.Mirror
}

// branchesOf returns each environment's branch.
func branchesOf(c *config.Config) map[string]*branch {
	repositories, shared, byEnvironment := map[string]*repository{}, map[string]*branch{}, map[string]*branch{}
	for _, name := range c.Names() {
		env := c.Environments[name]
		dir := filepath.Join(c.DataDir, "git", repoKey(env))
		if env.CloneURL != "" {
			dir += fmt.Sprintf("@%.6x", sha256.Sum256([]byte(env.CloneURL)))
		}
		if repositories[dir] == nil {
			repositories[dir] = &repository{repo: string(env.Repo), cloneURL: env.CloneURL, dir: dir + ".git"}
		}
		key := dir + " " + env.Branch
		if shared[key] == nil {
			shared[key] = &branch{repository: repositories[dir], name: env.Branch}
		}
		shared[key].environments = append(shared[key].environments, env)
		byEnvironment[name] = shared[key]
	}
	return byEnvironment
}

func (r *repository) mirror(ctx context.Context) (mirror *git.Mirror, err error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.opened == nil {
		r.opened, err = git.Open(ctx, r.dir)
	}
	return r.opened, err
}

func (p *Pipeline) fetch(ctx context.Context, b *branch) (mirror *git.Mirror, head string, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if mirror, err = b.mirror(ctx); err != nil {
		return nil, "", err
	}
	address, token := b.cloneURL, ""
	if address == "" {
		if address, err = p.github.CloneURL(ctx, b.repo); err != nil {
			return nil, "", err
		}
	}
	if b.cloneURL == "" || onGitHub(b.cloneURL, string(p.Config.GitHub.APIURL)) {
		if token, err = p.github.GitToken(ctx, b.repo); err != nil {
			return nil, "", err
		}
	}
	head, err = mirror.Fetch(ctx, address, token, b.name)
	return mirror, head, err
}

// onGitHub keeps our token from a clone_url on any other host.
func onGitHub(cloneURL, apiURL string) bool {
	clone, cloneErr := url.Parse(cloneURL)
	api, apiErr := url.Parse(apiURL)
	return cloneErr == nil && apiErr == nil && clone.Scheme == api.Scheme &&
		(clone.Host == api.Host || "api."+clone.Host == api.Host)
}

// checkout is an environment's view of one commit.
type checkout struct {
	mirror  *git.Mirror
	tree    *git.Tree
	watched *watch.Set
}

// checkout fetches only if the commit is not here yet. The caller closes the tree.
func (p *Pipeline) checkout(ctx context.Context, env *config.Environment, commit string) (c checkout, err error) {
	b := p.branches[env.Name]
	if c.mirror, err = b.mirror(ctx); err != nil {
		return c, err
	}
	if has, err := c.mirror.Has(ctx, commit); err != nil {
		return c, err
	} else if !has {
		if _, _, err := p.fetch(ctx, b); err != nil {
			return c, waitForGitHub(err)
		}
	}
	if c.tree, err = c.mirror.Tree(ctx, commit); err != nil {
		return c, err
	}
	if c.watched, err = watch.Resolve(c.tree, watchSpec(env)); err != nil {
		c.close()
	}
	return c, err
}

func (c checkout) close() { _ = c.tree.Close() } // it was only read

func (c checkout) touches(commit git.Commit) bool {
	return slices.ContainsFunc(commit.Paths, c.watched.Contains)
}

// since returns the first-parent line after base and up to commit. For an environment with no such base yet,
// it starts with the commit at which the environment was first seen. A base that was force-pushed away
// gives the line from the merge base.
func (c checkout) since(ctx context.Context, base, first, commit string) ([]git.Commit, error) {
	var line []git.Commit
	if base == "" {
		base = first
		if onBranch, err := c.mirror.IsAncestor(ctx, first, commit); err != nil {
			return nil, err
		} else if onBranch {
			seen, _, err := c.mirror.Last(ctx, first, func(string) bool { return true })
			if err != nil {
				return nil, err
			}
			line = append(line, seen)
		}
	}
	if has, err := c.mirror.Has(ctx, base); err != nil {
		return nil, err
	} else if !has {
		base = ""
	}
	rest, err := c.mirror.Line(ctx, base, commit)
	return append(line, rest...), err
}

func watchSpec(env *config.Environment) watch.Spec {
	spec := watch.Spec{Watch: env.Watch}
	if t := env.Terraform; t != nil {
		spec.TerraformDir, spec.VarFiles = string(t.Dir), inRepository(t.Dir, t.VarFiles...)
	}
	if a := env.Ansible; a != nil {
		spec.AnsibleDir, spec.Inventories = string(a.Dir), inRepository(a.Dir, a.Inventory...)
		spec.Playbook, _ = a.Dir.Join(a.Playbook)
		spec.AnsibleFiles = inRepository(a.Dir, a.Requirements, a.VaultPasswordFile)
		for _, arg := range a.Args {
			if _, file, ok := strings.Cut(arg, "@"); ok { // --extra-vars @file
				spec.AnsibleFiles = append(spec.AnsibleFiles, inRepository(a.Dir, file)...)
			}
		}
	}
	return spec
}

// inRepository leaves out the files that are on the server.
func inRepository(dir config.RepoPath, files ...string) []string {
	var paths []string
	for _, file := range files {
		if path, inside := dir.Join(file); inside && file != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
