package pipeline

import (
	"context"
	"errors"
	"time"
)

// lastWords is how long a stopping node waits for Slack to take the results of the applies that it drained.
const lastWords = 5 * time.Second

var errShutdown = errors.New("plangate is shutting down")

// drain lets nothing new start, and returns when the jobs that use tools have ended. A running apply has `drain`
// to finish; all else is stopped at once. Meanwhile clicks still work, so it can be cancelled.
func (n *Node) drain(ctx context.Context) {
	now := time.Now()
	n.stopping.Store(&now)
	n.log.Info("stopping", "drain", time.Duration(n.Pipeline().Config.Drain))
	n.active.Lock()
	defer n.active.Unlock()
	if !n.drainedApply.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	n.Pipeline().every(ctx, 50*time.Millisecond, "draining", func(ctx context.Context) error {
		unsent, err := n.store.Unsent(ctx)
		if unsent == 0 && err == nil {
			cancel()
		}
		return err
	})
}

// shuttingDown is the reason to stop anything but an apply, or nil.
func (n *Node) shuttingDown(context.Context) error {
	if n.stopping.Load() == nil {
		return nil
	}
	return errShutdown
}

// drained is the reason to stop an apply too, or nil.
func (n *Node) drained() error {
	if since := n.stopping.Load(); since == nil || time.Since(*since) < time.Duration(n.Pipeline().Config.Drain) {
		return nil
	}
	return errShutdown
}
