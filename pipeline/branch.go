package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/policy"
)

const fetchTimeout = 10 * time.Minute

var errMirrorDamaged error = &delay{why: "The Git mirror was damaged, so I am cloning it again.", routine: true}

// branch is what the environments on one branch share: one poll, one fetch, one look.
type branch struct {
	*repository
	name         string
	environments []*config.Environment

	looked     atomic.Pointer[string] // the head at the last look, unless that look failed
	examinedAt time.Time              // the poll's alone

	looking      sync.Mutex            // guards these too
	remembered   map[string]remembered // by environment
	rememberedAt string                // the head
}

type repository struct {
	repo             string
	cloneURL         string // empty for the one that GitHub reports
	merged, unmerged lazyMirror
}

type lazyMirror struct {
	dir        string
	opening    sync.Mutex
	opened     *git.Mirror
	reopenedAt time.Time
}

// branchesOf returns each environment's branch.
func (n *Node) branchesOf(c *config.Config) map[string]*branch {
	shared, byEnvironment := map[string]*branch{}, map[string]*branch{}
	for _, name := range c.Names() {
		env := c.Environments[name]
		dir := filepath.Join(c.DataDir, "git", repoKey(env))
		if env.CloneURL != "" {
			dir += fmt.Sprintf("@%.6x", sha256.Sum256([]byte(env.CloneURL)))
		}
		key := dir + " " + env.Branch
		if shared[key] == nil {
			known, _ := n.repositories.LoadOrStore(dir, &repository{
				repo: string(env.Repo), cloneURL: env.CloneURL, merged: lazyMirror{dir: dir + ".git"}, unmerged: lazyMirror{dir: dir + "@pulls.git"},
			})
			shared[key] = &branch{repository: known.(*repository), name: env.Branch, remembered: map[string]remembered{}}
		}
		shared[key].environments = append(shared[key].environments, env)
		byEnvironment[name] = shared[key]
	}
	return byEnvironment
}

// distinctBranches returns each branch once, however many environments share it.
func (p *Pipeline) distinctBranches() (distinct []*branch) {
	for env, b := range p.branches {
		if env == b.environments[0].Name {
			distinct = append(distinct, b)
		}
	}
	return distinct
}

func (m *lazyMirror) open(ctx context.Context) (mirror *git.Mirror, err error) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.opened == nil {
		m.opened, err = git.Open(ctx, m.dir)
		return m.opened, err
	}
	if mirror, err = m.opened.Reopen(ctx); err != nil {
		return nil, err
	}
	if mirror != m.opened {
		m.opened, m.reopenedAt = mirror, time.Now()
	}
	return mirror, nil
}

// damagedSince reports whether work that began at that time may have met a damaged mirror.
// With examine it reads the whole mirror, since git says nothing of some files that are gone.
func (m *lazyMirror) damagedSince(ctx context.Context, began time.Time, examine bool) bool {
	m.opening.Lock()
	mirror, reopenedAt := m.opened, m.reopenedAt
	m.opening.Unlock()
	return mirror != nil && (reopenedAt.After(began) || mirror.Damaged() || examine && mirror.Examine(ctx))
}

// blameMirror turns a failure that a damaged mirror may have caused into a delay: the next try clones it again.
func (p *Pipeline) blameMirror(ctx context.Context, env *config.Environment, began time.Time, err error) error {
	if _, delayed := errors.AsType[*delay](err); delayed || err == nil || errors.Is(err, errShutdown) {
		return err
	}
	_, result := outcome(err, p.mask)
	if result.Unknown || result.Failure == nil {
		return err
	}
	unexplained := result.Failure.Layer == policy.LayerGate && !result.Failure.ByDesign
	if !p.branches[env.Name].merged.damagedSince(ctx, began, unexplained) {
		return err
	}
	p.log.Warn(git.ErrDamaged.Error(), "env", env.Name)
	return errMirrorDamaged
}

func (p *Pipeline) fetch(ctx context.Context, b *branch) (mirror *git.Mirror, head string, err error) {
	if mirror, head, err = p.fetchOnce(ctx, b); errors.Is(err, git.ErrDamaged) {
		p.log.Warn(git.ErrDamaged.Error(), "repo", b.repo)
		return p.fetchOnce(ctx, b)
	}
	return mirror, head, err
}

func (p *Pipeline) fetchOnce(ctx context.Context, b *branch) (mirror *git.Mirror, head string, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if mirror, err = b.merged.open(ctx); err != nil {
		return nil, "", err
	}
	address, token, err := p.remote(ctx, b)
	if err != nil {
		return nil, "", err
	}
	if head, err = mirror.Fetch(ctx, address, token, b.name); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		p.node.metrics.CallFailed(metrics.Git, metrics.Failed)
	}
	return mirror, head, err
}

// mirrorWith fetches only if the commit is not here yet.
func (p *Pipeline) mirrorWith(ctx context.Context, env *config.Environment, commit string) (*git.Mirror, error) {
	b := p.branches[env.Name]
	mirror, err := b.merged.open(ctx)
	if err != nil {
		return nil, err
	}
	if has, err := mirror.Has(ctx, commit); has || err != nil && !errors.Is(err, git.ErrDamaged) {
		return mirror, err
	}
	if mirror, _, err = p.fetch(ctx, b); err != nil {
		return nil, waitForGitHub(err)
	}
	return mirror, nil
}

func (p *Pipeline) remote(ctx context.Context, b *branch) (address, token string, err error) {
	if address = b.cloneURL; address == "" {
		address, err = p.github.CloneURL(ctx, b.repo)
	}
	if err == nil && (b.cloneURL == "" || onGitHub(b.cloneURL, string(p.Config.GitHub.APIURL))) {
		token, err = p.github.GitToken(ctx, b.repo)
	}
	return address, token, err
}

// onGitHub keeps our token from a clone_url on any other host.
func onGitHub(cloneURL, apiURL string) bool {
	clone, cloneErr := url.Parse(cloneURL)
	api, apiErr := url.Parse(apiURL)
	return cloneErr == nil && apiErr == nil && clone.Scheme == api.Scheme &&
		(clone.Host == api.Host || "api."+clone.Host == api.Host)
}
