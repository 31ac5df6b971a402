package source

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// FetchTimeout bounds one fetch.
const FetchTimeout = 10 * time.Minute

// Branch is what the environments on one branch share: one poll, one fetch, one look.
type Branch struct {
	*repository
	Name         string
	Key          string // one of the names that it has in Branches
	Environments []*catalog.Environment
	Templates    []*config.Template
	roots        policy.Roots // that the templates' environments were made of
	source       *Source

	looked     atomic.Pointer[string] // the head at the last look, unless that look failed
	examinedAt time.Time              // the poll's alone

	looking      sync.Mutex         // guards these too
	memories     map[string]*memory // by environment
	revision     storage.Revision   // of what those have from the database
	rememberedAt string             // the head
}

type repository struct {
	Repo      string
	cloneURL  string // empty for the one that GitHub reports
	sendToken bool
	apiURL    string
	// Pull requests have a mirror of their own, so that no unmerged commit is ever where real runs look.
	merged, unmerged lazyMirror
}

// Moved reports whether the branch needs another look. While it does not, that is one conditional request.
func (b *Branch) Moved(ctx context.Context) bool {
	last := b.looked.Load()
	if last == nil {
		return true
	}
	head, err := b.source.GitHub.Head(ctx, b.Repo, b.Name, *last)
	return err != nil || head != *last
}

// Forget makes the next poll look at the branch, moved or not.
func (b *Branch) Forget() { b.looked.Store(nil) }

func (b *Branch) fetch(ctx context.Context) (*git.Mirror, string, error) {
	mirror, head, err := b.fetchOnce(ctx)
	if errors.Is(err, git.ErrDamaged) {
		b.source.Log.Warn(git.ErrDamaged.Error(), "repo", b.Repo)
		return b.fetchOnce(ctx)
	}
	return mirror, head, err
}

func (b *Branch) fetchOnce(ctx context.Context) (*git.Mirror, string, error) {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	mirror, err := b.merged.open(ctx)
	if err != nil {
		return nil, "", err
	}
	address, token, err := b.remote(ctx)
	if err != nil {
		return nil, "", err
	}
	head, err := mirror.Fetch(ctx, address, token, b.Name)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		b.source.Metrics.CallFailed(metrics.Git, metrics.Failed)
	}
	return mirror, head, err
}

// mirrorWith fetches only if the commit is not here yet.
func (b *Branch) mirrorWith(ctx context.Context, commit string) (*git.Mirror, error) {
	mirror, err := b.merged.open(ctx)
	if err != nil {
		return nil, err
	}
	if has, err := mirror.Has(ctx, commit); has || err != nil && !errors.Is(err, git.ErrDamaged) {
		return mirror, err
	}
	if mirror, _, err = b.fetch(ctx); err != nil {
		return nil, WaitForGitHub(err)
	}
	return mirror, nil
}

func (b *Branch) remote(ctx context.Context) (address, token string, err error) {
	address = b.cloneURL
	if address == "" {
		address, err = b.source.GitHub.CloneURL(ctx, b.Repo)
	}
	if err == nil && b.sendToken {
		token, err = b.source.GitHub.GitToken(ctx, b.Repo)
	}
	return address, token, err
}
