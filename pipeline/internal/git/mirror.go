package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const installHint = "install Git 2.32 or newer (such as with `apt install git` or `brew install git`) and put it on PATH"

const lockFile = "writer.flock"

type version struct{ major, minor int }

var (
	oldestVersion    = version{2, 32}
	mergeTreeVersion = version{2, 38}
)

func (v version) before(other version) bool {
	return v.major < other.major || v.major == other.major && v.minor < other.minor
}

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }

// setting is one entry of git's configuration.
type setting struct{ key, value string }

// retention lets an applied commit outlive the force push that orphans it: the reflogs hold every head that a branch
// has had. Only what was never on a branch, such as a pull request, is pruned.
var retention = []setting{
	{"core.logAllRefUpdates", "always"},
	{"gc.reflogExpire", "never"},
	{"gc.reflogExpireUnreachable", "never"},
	{"gc.pruneExpire", "2.weeks.ago"},
}

// Mirror is a bare copy of one repository. It is safe for concurrent use, also by several processes.
type Mirror struct {
	program    string
	version    version
	dir        string
	generation string // of the clone that it reads
	reopened   bool
	examining  sync.Mutex
	listed     atomic.Pointer[listing] // the last
	answers    answers
}

// Open returns the mirror in dir, creating it if needed.
func Open(ctx context.Context, dir string) (*Mirror, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, installHint)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	m := &Mirror{program: program, dir: dir}
	if err := m.checkVersion(ctx); err != nil {
		return nil, err
	}
	if err := m.open(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Mirror) open(ctx context.Context) error {
	err := m.initialise(ctx)
	if errors.Is(err, ErrDamaged) { // the second try empties it
		err = m.initialise(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot open the mirror %s: %w", m.dir, err)
	}
	return nil
}

// checkVersion refuses a git that would silently ignore the configuration in its environment.
func (m *Mirror) checkVersion(ctx context.Context) error {
	out, err := m.output(ctx, "version")
	if err != nil {
		return fmt.Errorf("%w: %s", err, installHint)
	}
	if _, err := fmt.Sscanf(out, "git version %d.%d", &m.version.major, &m.version.minor); err != nil {
		return fmt.Errorf("%s gives its version as %q: %s", m.program, out, installHint)
	}
	if m.version.before(oldestVersion) {
		return fmt.Errorf("%s is version %s: %s", m.program, m.version, installHint)
	}
	return nil
}

// initialise changes nothing in a whole mirror, and completes one that a crash left half made.
func (m *Mirror) initialise(ctx context.Context) error {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if m.generation, err = m.claimGeneration(); err != nil {
		return err
	}
	if _, err := m.output(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	for _, s := range retention {
		if _, err := m.output(ctx, "config", s.key, s.value); err != nil {
			return err
		}
	}
	return nil
}

// lock makes the caller the mirror's only writer. The kernel releases it if the process dies.
func (m *Mirror) lock(ctx context.Context) (unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(m.dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() } // nothing was written
	if err = waitForLock(ctx, file); err == nil {
		err = m.removeStaleLocks()
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// waitForLock polls, because a blocking flock cannot be cancelled.
func waitForLock(ctx context.Context, file *os.File) error {
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for another fetch: %w", context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// removeStaleLocks is for the only writer: any lock file of git's that it finds was left by a crash.
func (m *Mirror) removeStaleLocks() error {
	for _, folder := range []string{"", branchRefs, "objects/", "objects/info/", "reftable/"} {
		names, err := fs.Glob(os.DirFS(m.dir), folder+"*.lock")
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := os.Remove(filepath.Join(m.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
