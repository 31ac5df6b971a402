package runner

import (
	"context"
	"errors"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
)

// planAtWork is what a plan prints once its configuration, its credentials and its lock have passed.
var planAtWork = regexp.MustCompile(`^\S.*: (Refreshing state|Reading|Preparing import)\.\.\.`)

var errNotEarly = errors.New("the check has to follow the plan")

// earlyCheck is Ansible's check, run beside the plan. It must give what it would have given after the plan,
// so wherever that is in doubt it is left out, or done again.
type earlyCheck struct {
	session *Session
	files   string        // the workspace's fingerprint before the plan
	planned chan struct{} // closed when the plan has ended, and its secrets are known
	cancel  context.CancelFunc
	release func()
	wait    func() (policy.Preview, error)
}

// checkEarly starts the check as soon as the plan that writes to log is at work, or its root is known to be valid.
// So a plan that fails at the outset runs no Ansible. The caller must call stop.
func (s *Session) checkEarly(ctx context.Context, log *os.File, valid func() bool) *earlyCheck {
	e := &earlyCheck{session: s, planned: make(chan struct{})}
	ctx, e.cancel = context.WithCancel(ctx)
	e.release = sync.OnceFunc(func() { close(e.planned) })
	// A plan can read or pack any file of the workspace, and must not come upon a key.
	if !s.run.Scope.Ansible || len(s.env.Ansible.FilesFromOutputs) > 0 {
		e.cancel()
	} else {
		e.files = e.fingerprint()
	}
	e.wait = sync.OnceValues(func() (policy.Preview, error) {
		if !e.awaitPlan(ctx, &follower{path: log.Name()}, valid) {
			return policy.Preview{}, errNotEarly
		}
		pb := s.playbook()
		pb.Alias = func(host string) string {
			<-e.planned
			return s.hideHost(host)
		}
		return s.checkWith(ctx, pb)
	})
	go e.wait() //nolint:errcheck // result and stop ask again
	return e
}

// awaitPlan reports whether the plan got to work before it ended.
func (e *earlyCheck) awaitPlan(ctx context.Context, log *follower, valid func() bool) (atWork bool) {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for !atWork && !valid() {
		select {
		case <-ctx.Done():
			return false
		case <-e.planned:
			return false
		case <-ticker.C:
			log.lines(func(line string) { atWork = atWork || planAtWork.MatchString(line) })
		}
	}
	return ctx.Err() == nil
}

// result is the check's, once the plan has succeeded.
func (e *earlyCheck) result(ctx context.Context) (policy.Preview, error) {
	// A data source may have written a file for the playbook, such as an archive.
	rewritten := e.files == "" || e.files != e.fingerprint()
	if rewritten {
		e.cancel()
	}
	e.release()
	if preview, err := e.wait(); !rewritten && !errors.Is(err, errNotEarly) {
		return preview, err
	}
	return e.session.check(ctx)
}

// stop interrupts the check if it is running still, as it is after a plan that failed half-way.
func (e *earlyCheck) stop() {
	e.cancel()
	e.release()
	_, _ = e.wait()
}

func (e *earlyCheck) fingerprint() string {
	return workspace.Fingerprint(e.session.workspace, ".terraform", "__pycache__", galaxyFolder)
}
