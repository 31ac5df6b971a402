// Package pipeline holds plangate's use cases: it notices merges, previews them, takes decisions and applies.
// Each one loads the state, asks package policy, and commits the answer with the work that it causes.
package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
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
	// Vouch returns a policy.Refusal unless the user is a full, active member of the workspace.
	// Any other error means that Slack could not say.
	Vouch(ctx context.Context, user string) error
	// Ours reports whether a workspace's id is ours, or that of a sibling in our organisation.
	Ours(team string) bool
}

// Pipeline is the gate at work.
type Pipeline struct {
	Record
	secrets      *config.Secrets
	log          *slog.Logger
	github       *github.Client
	mask         *mask.Masker // knows every configured secret; each job has its own, which learns more
	node         string
	branches     map[string]*branch    // by environment
	settings     map[string]string     // by environment: the hash that goes into digests
	dependents   map[string][]string   // by environment: those that have it in `after`
	holding      sync.Map              // the environments whose lease a live job of this node has
	queuedTrials sync.Map              // the TrialJobs that this node has queued and not seen done
	users        map[string]*proc.User // by environment: whom its tools run as, if not us
	chat         Chat                  // nil on a worker

	active       sync.RWMutex // read-locked by each job that has a lease
	stopping     atomic.Pointer[time.Time]
	pinned       atomic.Bool
	drainedApply atomic.Bool
	nextChores   time.Time // the sweep's alone
}

// New prepares a pipeline. It makes no request and starts nothing.
func New(record Record, secrets *config.Secrets, log *slog.Logger) (*Pipeline, error) {
	client, err := newGitHub(record.Config, secrets)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{Record: record, secrets: secrets, log: log, github: client, node: rand.Text(), settings: map[string]string{}}
	p.mask, p.branches = p.newMasker(), branchesOf(record.Config)
	p.dependents = map[string][]string{}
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
	return p, nil
}

func (p *Pipeline) newMasker() *mask.Masker {
	m := mask.New(p.secrets.Own()...)
	for _, tools := range p.secrets.Tools {
		m.Add(tools.Masked...)
	}
	return m
}

// Run works until ctx ends, and then drains. A worker has no chat: it only runs the tools of its queues.
func (p *Pipeline) Run(ctx context.Context, chat Chat) (err error) {
	p.chat = chat
	lasting, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	defer func() { err = errors.Join(err, p.Store.Leave(context.WithoutCancel(ctx), p.node)) }()
	if err := p.resume(lasting); err != nil {
		return err
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	poll := time.Duration(p.Config.GitHub.Poll)
	if chat != nil {
		for _, b := range p.distinctBranches() {
			loops.Go(func() { p.every(ctx, poll, "poll", func(ctx context.Context) error { return p.poll(ctx, b) }) })
		}
		loops.Go(func() { p.every(ctx, min(poll, sweepInterval), "sweep", p.sweep) })
	}
	loops.Go(func() {
		p.every(lasting, sweepInterval, "heartbeat", func(ctx context.Context) error {
			err := p.Store.Beat(ctx, p.node)
			if errors.Is(err, storage.ErrDisagree) { // it was taken for dead, and the others have moved on
				stop(err)
			}
			return err
		})
	})
	loops.Go(func() {
		<-ctx.Done()
		p.drain(lasting)
		finish()
	})
	err = p.workers().Run(lasting)
	if cause := context.Cause(ctx); errors.Is(cause, storage.ErrDisagree) {
		return errors.Join(cause, err)
	}
	return err
}

func (p *Pipeline) workers() *storage.Workers {
	workers := p.Store.Workers(storage.WorkerOptions{Node: p.node, Tools: p.Config.Workers, Queues: p.secrets.Queues, Control: p.chat != nil})
	storage.Handle(workers, p.work)
	storage.Handle(workers, p.try)
	if p.chat != nil {
		storage.Handle(workers, p.pollHinted)
		storage.Handle(workers, p.comment)
		storage.Handle(workers, p.decide)
		storage.Handle(workers, p.obey)
		storage.Handle(workers, p.chat.Show)
		storage.Handle(workers, p.chat.ShowReport)
		storage.Handle(workers, p.chat.Announce)
		storage.Handle(workers, p.chat.Answer)
	}
	return workers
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
