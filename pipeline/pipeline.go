package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Chat is how people are told. Its methods are called from a queue, and may be called again for the same thing.
type Chat interface {
	// Show brings a run's card and thread up to date.
	Show(ctx context.Context, job storage.ShowJob) error
	ShowMerge(ctx context.Context, job storage.MergeCardJob) error
	ShowMergeThread(ctx context.Context, job storage.MergeThreadJob) error
	ShowReport(ctx context.Context, job storage.ReportJob) error
	Announce(ctx context.Context, job storage.AnnounceJob) error
	Answer(ctx context.Context, job storage.AnswerJob) error
	// VerifyMember returns a policy.Refusal unless the user is a full, active member of the workspace.
	// Any other error means that Slack could not say.
	VerifyMember(ctx context.Context, user string) error
	// GroupMembers returns the ids in a user group, or a policy.Refusal if asking again would not help.
	GroupMembers(ctx context.Context, group policy.Team) ([]string, error)
	// IsOurTeam reports whether a workspace's id is ours, or that of a sibling in our organisation.
	IsOurTeam(team string) bool
}

// Pipeline is the use cases under one configuration. A job keeps the one that it started with,
// but each of its transactions is judged by the one in force by then.
type Pipeline struct {
	Reader
	*decider
	catalog *catalog.Catalog
	db      *envtx.DB

	merger  *merger
	poller  *poller
	sweeper *sweeper
	worker  *worker
	pulls   *pullPreviewer

	replaced chan struct{} // closed when another is in force
}

// newPipeline gives each use case what it needs.
func (n *Node) newPipeline(c *config.Config, secrets *config.Secrets) (*Pipeline, error) {
	db := n.db
	cat, err := catalog.New(c, secrets, db.Store.KeyedHash)
	if err != nil {
		return nil, err
	}
	db.Metrics.Expect(c.Names())
	branches := n.source.Branches(cat)
	notices := &noticer{db: db, catalog: cat, branches: branches}
	checks := &requiredChecks{db: db, catalog: cat, branches: branches}
	members := &members{db: db, chat: n.chat}
	teams := &teams{db: db, source: n.source, chat: n.chat}
	tools := &tools{
		db:       db,
		branches: branches,
		runner:   runner.Runner{Catalog: cat, Vault: db.Store, Log: db.Log, GitHub: n.source.GitHost(c)},
	}
	inspector := &inspector{db: db, tools: tools}
	screens := screener{db: db, catalog: cat}
	pulls := &pullPreviewer{
		screens: screens,
		db:      db,
		catalog: cat,
		github:  n.source.GitHub,
		tools:   tools,
		leases:  n.leases,
		queued:  &n.queuedPreviews,
	}
	return &Pipeline{
		Reader:  Reader{Config: c, Store: db.Store, Now: db.Now},
		catalog: cat, db: db, pulls: pulls, replaced: make(chan struct{}),
		decider: &decider{db: db, members: members, teams: teams, checks: checks},
		merger:  &merger{db: db, reader: Reader{Config: c, Store: db.Store, Now: db.Now}},
		poller:  &poller{source: n.source, branches: branches, notices: notices, checks: checks, pulls: pulls},
		sweeper: &sweeper{
			db:         db,
			namedTeams: c.Teams(),
			catalog:    cat,
			branches:   branches,
			members:    members,
			teams:      teams,
			leases:     n.leases,
			nextChores: new(time.Time),
		},
		worker: &worker{
			db: db, catalog: cat, leases: n.leases, notices: notices, tools: tools,
			previews: &previewer{db: db, teams: teams, notices: notices, checks: checks, tools: tools, screens: screens},
			applies: &applier{
				db:      db,
				catalog: cat,
				notices: notices,
				checks:  checks,
				members: members,
				teams:   teams,
				tools:   tools,
				leases:  n.leases,
				drained: &n.drainedApply,
			},
			drift:     &driftChecker{db: db, notices: notices, tools: tools, screens: screens, leases: n.leases},
			inspector: inspector,
			verifier:  &verifier{db: db, tools: tools, inspector: inspector, leases: n.leases},
		},
	}, nil
}

// watch polls and sweeps until ctx ends or the pipeline is replaced.
func (p *Pipeline) watch(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	interval := time.Duration(p.Config.GitHub.Poll)
	for _, b := range p.poller.branches.Distinct() {
		loops.Go(func() {
			poll := func(ctx context.Context) error { return p.poller.poll(ctx, b) }
			periodic.Every(ctx, interval, p.db.Warn("poll"), unlessStandingBy(p.db, poll))
		})
	}
	loops.Go(func() {
		periodic.Every(ctx, min(interval, sweepInterval), p.db.Warn("sweep"), unlessStandingBy(p.db, p.sweeper.sweep))
	})
	select {
	case <-ctx.Done():
	case <-p.replaced:
	}
}

// Posted says that an environment has a new card, which the cards that wait for it can now link to.
func (p *Pipeline) Posted(ctx context.Context, name string) error {
	if env := p.catalog.Env(name); env == nil || len(env.Dependents) == 0 {
		return nil
	}
	return p.db.Update(ctx, name, (*envtx.Tx).NotifyDependents)
}
