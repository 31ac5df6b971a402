package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// lastWords is how long a stopping node waits for Slack to take the results of the applies that it drained.
const lastWords = 5 * time.Second

var errShutdown = errors.New("plangate is shutting down")

// Join enters this node among those that share the database, unless it disagrees with them. Call it before Run.
func (p *Pipeline) Join(ctx context.Context) error {
	c := p.Config
	rules, err := json.Marshal(config.Config{People: c.People, Admins: c.Admins, Environments: c.Environments})
	if err != nil {
		return err
	}
	for _, name := range c.Names() { // their JSON leaves out what may be secret
		rules = fmt.Append(rules, c.Environments[name].CloneURL, c.Environments[name].Unexpanded())
	}
	host, _ := os.Hostname() // only for messages
	node := storage.Node{ID: p.node, Host: host, DataDir: c.DataDir, Queues: p.secrets.Queues, Rules: p.Store.KeyedHash(rules), Secrets: map[string]string{}}
	for _, name := range c.Names() {
		if env := c.Environments[name]; p.works(env) {
			queue := string(env.Queue)
			node.Secrets[queue] = p.Store.KeyedHash([]byte(node.Secrets[queue] + p.site(env)))
		}
	}
	return p.Store.Join(ctx, node)
}

// drain lets nothing new start, and returns when the jobs that use tools have ended. A running apply has `drain`
// to finish; all else is stopped at once. Meanwhile clicks still work, so it can be cancelled.
func (p *Pipeline) drain(ctx context.Context) {
	now := time.Now()
	p.stopping.Store(&now)
	p.log.Info("stopping", "drain", time.Duration(p.Config.Drain))
	p.active.Lock()
	defer p.active.Unlock()
	if !p.drainedApply.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	p.every(ctx, 50*time.Millisecond, "draining", func(ctx context.Context) error {
		unsent, err := p.Store.Unsent(ctx)
		if unsent == 0 {
			cancel()
		}
		return err
	})
}

// shuttingDown is the reason to stop anything but an apply, or nil.
func (p *Pipeline) shuttingDown(context.Context) error {
	if p.stopping.Load() == nil {
		return nil
	}
	return errShutdown
}

// drained is the reason to stop an apply too, or nil.
func (p *Pipeline) drained() error {
	if since := p.stopping.Load(); since == nil || time.Since(*since) < time.Duration(p.Config.Drain) {
		return nil
	}
	return errShutdown
}

func worked(env *config.Environment, nodes []storage.Node) bool {
	return slices.ContainsFunc(nodes, func(n storage.Node) bool { return slices.Contains(n.Queues, string(env.Queue)) })
}

// reportUnworked says on the card when no node works a run's queue, which would otherwise wait in silence.
func (p *Pipeline) reportUnworked(ctx context.Context, history *policy.Environment, nodes []storage.Node) error {
	env := p.Config.Environments[history.Name]
	if p.works(env) {
		return nil
	}
	run, err := p.Store.OpenRun(ctx, env.Name)
	if err != nil || run == nil || !run.NeedsWork() {
		return err
	}
	staffed := worked(env, nodes)
	notice := fmt.Sprintf("No worker is running for the queue %s. Start one with: plangate worker --queue %[1]s", env.Queue)
	if staffed == (run.Delay != notice) {
		return nil
	}
	return p.changeRun(ctx, run, run.State, func(_ *change, run *policy.Run) error {
		if run.Delay = ""; !staffed {
			run.Delay = notice
		}
		return nil
	})
}
