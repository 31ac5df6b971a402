package source

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

type lazyMirror struct {
	dir        string
	opening    sync.Mutex
	opened     *git.Mirror
	reopenedAt time.Time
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
		m.opened = mirror
		m.reopenedAt = time.Now()
	}
	return mirror, nil
}

// damagedSince reports whether work that began at that time may have met a damaged mirror.
// With examine it reads the whole mirror, since git says nothing of some files that are gone.
func (m *lazyMirror) damagedSince(ctx context.Context, began time.Time, examine bool) bool {
	m.opening.Lock()
	mirror := m.opened
	reopenedAt := m.reopenedAt
	m.opening.Unlock()
	return mirror != nil && (reopenedAt.After(began) || mirror.Damaged() || examine && mirror.Examine(ctx))
}

// ErrMirrorDamaged is the delay after which a mirror is cloned again.
var ErrMirrorDamaged = outcome.Soon("The Git mirror was damaged, so I am cloning it again.")

// BlameMirror returns ErrMirrorDamaged in place of a failure that a damaged mirror may have caused since began.
func (b *Branch) BlameMirror(ctx context.Context, began time.Time, err error) error {
	ending, explained := errors.AsType[*outcome.Ending](err)
	if _, delayed := errors.AsType[*outcome.Delay](err); err == nil || delayed || explained && ending.Result.Unknown {
		return err
	}
	suspect := !explained || ending.Result.Failure.Layer == policy.LayerGate && !ending.Result.Failure.ByDesign
	if !b.merged.damagedSince(ctx, began, suspect) {
		return err
	}
	b.source.Log.Warn(git.ErrDamaged.Error(), "repo", b.Repo)
	return ErrMirrorDamaged
}

// ExamineIfUnread looks for damage after a look that failed, but seldom: it reads the whole mirror.
func (b *Branch) ExamineIfUnread(ctx context.Context) {
	if b.looked.Load() == nil && time.Since(b.examinedAt) > 15*time.Minute {
		b.examinedAt = time.Now()
		b.merged.damagedSince(ctx, b.examinedAt, true)
	}
}
