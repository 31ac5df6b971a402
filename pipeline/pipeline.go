// Package pipeline holds plangate's use cases: it notices merges, previews them, takes decisions and applies.
// Each one loads the state, asks package policy, and commits the answer with the work that it causes.
package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/storage"
)

// Chat is how people are told. Its methods are called from a queue, and may be called again for the same thing.
type Chat interface {
	// Show brings a run's card and thread up to date.
	Show(ctx context.Context, job storage.ShowJob) error
	ShowReport(ctx context.Context, job storage.ReportJob) error
	Announce(ctx context.Context, job storage.AnnounceJob) error
	Answer(ctx context.Context, job storage.AnswerJob) error
	// VerifyMember returns a policy.Refusal unless the user is a full, active member of the workspace.
	// Any other error means that Slack could not say.
	VerifyMember(ctx context.Context, user string) error
	// IsOurTeam reports whether a workspace's id is ours, or that of a sibling in our organisation.
	IsOurTeam(team string) bool
}

// Pipeline is the gate at work under one configuration. A job keeps the one that it started with,
// but each of its transactions is judged by the one in force by then.
type Pipeline struct {
	Reader
	node       *Node
	secrets    *config.Secrets
	log        *slog.Logger
	github     *github.Client
	mask       *mask.Masker          // knows every configured secret; each job has its own, which learns more
	branches   map[string]*branch    // by environment
	settings   map[string]string     // by environment: the hash that goes into digests
	dependents map[string][]string   // by environment: those that have it in `after`
	users      map[string]*proc.User // by environment: whom its tools run as, if not us

	replaced   chan struct{} // closed when another is in force
	pinned     atomic.Bool
	nextChores time.Time // the sweep's alone
}

func (n *Node) newPipeline(record Reader, secrets *config.Secrets) (p *Pipeline, err error) {
	p = &Pipeline{
		Reader: record, node: n, secrets: secrets, log: n.log, github: n.github, branches: n.branchesOf(record.Config),
		settings: map[string]string{}, dependents: map[string][]string{}, replaced: make(chan struct{}),
	}
	p.mask = p.newMasker()
	if p.users, err = users(record.Config, secrets); err != nil {
		return nil, err
	}
	for _, name := range record.Config.Names() {
		env := record.Config.Environments[name]
		for _, first := range env.After {
			p.dependents[first] = append(p.dependents[first], name)
		}
		if p.settings[name], err = p.hashSettings(env); err != nil {
			return nil, err
		}
	}
	n.metrics.Expect(record.Config.Names())
	return p, nil
}

func (p *Pipeline) newMasker() *mask.Masker {
	m := mask.New(p.secrets.Own()...)
	for _, tools := range p.secrets.Tools {
		m.Add(tools.Masked...)
	}
	return m
}

// watch polls and sweeps until ctx ends or the pipeline is replaced.
func (p *Pipeline) watch(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	poll := time.Duration(p.Config.GitHub.Poll)
	for _, b := range p.distinctBranches() {
		loops.Go(func() { p.every(ctx, poll, "poll", func(ctx context.Context) error { return p.poll(ctx, b) }) })
	}
	loops.Go(func() { p.every(ctx, min(poll, sweepInterval), "sweep", p.sweep) })
	select {
	case <-ctx.Done():
	case <-p.replaced:
	}
}

// every calls step now, and then at each interval until ctx ends.
func (p *Pipeline) every(ctx context.Context, interval time.Duration, what string, step func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if err := step(ctx); err != nil && ctx.Err() == nil {
			p.log.Warn(what+" failed", "error", p.mask.String(err.Error()))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
