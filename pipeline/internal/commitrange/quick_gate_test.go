package commitrange

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/policy"
)

// stored is what a backup holds.
type stored struct {
	Env          policy.Environment
	Attributions policy.Attributions
	Runs         []*policy.Run
}

type quickGate struct {
	stored
	ctx     context.Context
	flaw    flaw
	repo    repository
	trees   []histories.Tree
	origins []policy.Commit
	name    string
	root    string
	backup  []byte
	clicks  []policy.Click // by a card's handle
	infra   histories.Infrastructure
	now     time.Time
	planned bool // whether Terraform has made its first resources

	branch    int // how often it has been renamed
	spare     []histories.Mark
	spareDown bool
	reminders [][]string // of the newest run
}

func newQuickGate(ctx context.Context) *quickGate {
	g := &quickGate{ctx: ctx, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), stored: stored{Attributions: policy.Attributions{}}}
	g.add(histories.Commit{Tree: histories.Start, Opener: "lee", Via: histories.Merged})
	return g
}

func (g *quickGate) gate() policy.Gate {
	gate := policy.Gate{Env: &g.Env, Now: g.now, Attributions: g.Attributions, Accounts: policy.Accounts{}, Rules: policy.Rules{
		Approvers: histories.People, Admins: histories.People[:1], Approvals: 1, Expires: histories.Expires, Remind: histories.Remind,
		HoldUnknownAuthors: g.flaw != warnsOfUnknown,
	}}
	for i, name := range histories.People {
		gate.Rules.People = append(gate.Rules.People, policy.Person{Name: name, Logins: []string{name}, Slack: name})
		gate.Accounts[name] = int64(i + 1)
	}
	return gate
}

func (g *quickGate) add(c histories.Commit) {
	origin := policy.Commit{SHA: g.repo.commit(c.Tree.Files()), Origin: policy.Merged, Authors: []policy.Identity{{Login: c.Opener}}}
	switch {
	case c.Via == histories.Pushed:
		origin.Origin = policy.Pushed
	case c.Via == histories.Stacked && g.flaw != trustsTheList:
		origin.Authors = append(origin.Authors, policy.Identity{Login: c.Author})
	case c.Via == histories.Unlinked:
		origin.Authors = append(origin.Authors, policy.Identity{Email: c.Email})
	}
	g.trees = append(g.trees, c.Tree)
	g.origins = append(g.origins, origin)
}

func (g *quickGate) terraformReads(sha string) folders {
	tree := g.trees[position(sha)]
	read := folders{g.root}
	if tree.Root.Dir != g.root {
		return read
	}
	for _, m := range tree.Modules {
		if m.Used {
			read = append(read, m.Dir)
		}
	}
	if tree.ReadsShared && g.flaw != missesSharing {
		read = append(read, histories.SharedFile)
	}
	return read
}

func (g *quickGate) watched(sha string) folders { return append(g.terraformReads(sha), "ansible") }

func (g *quickGate) last() *policy.Run { return g.Runs[len(g.Runs)-1] }

func (g *quickGate) open() *policy.Run {
	if len(g.Runs) == 0 || !g.last().State.Open() {
		return nil
	}
	return g.last()
}

func (g *quickGate) Land(c histories.Commit) {
	g.add(c)
	g.look()
}

func (g *quickGate) Configure(env, root string) {
	g.name = env
	g.root = root
	if former := g.Env; former.Name != env {
		g.Env = policy.Environment{Name: env}
		if former.Name != "" && g.flaw != forgetsOnRename {
			g.Env.Inherit(former)
		}
	}
	g.look()
}

func (g *quickGate) look() {
	branch := fmt.Sprint("branch", g.branch)
	g.Env.Follow("infra", branch)
	state := policy.BranchState{Head: g.repo.head()}
	noticed := g.Env.Noticed.Commit
	if len(g.Env.FormerBranches) > 0 {
		state.Resumes = new(g.Env.FormerBranches[0])
		noticed = state.Resumes.Noticed
	}
	newest := position(state.Head)
	for newest > max(position(noticed), 0) && !slices.ContainsFunc(g.repo.commits[newest].Paths, g.watched(state.Head).Contains) {
		newest--
	}
	state.Version = policy.Version{Commit: strconv.Itoa(newest), Settings: g.root + branch}
	cause, changed := g.Env.Notice(state)
	if !changed {
		g.advance()
		return
	}
	if open := g.open(); open != nil {
		check(g.gate().Supersede(open, ""))
	}
	g.Env.DueMerge = 1
	g.start(g.gate().Start(cause, ""))
	g.advance()
}

func check(err error) { must(0, err) }

func (g *quickGate) start(run *policy.Run) {
	if run != nil {
		g.gate().JoinMerge(run, nil)
		g.reminders = nil
		g.Runs = append(g.Runs, run)
		run.ID = int64(len(g.Runs))
		g.Env.LastRun = run.ID
	}
}

// advance does what the pipeline's jobs would.
func (g *quickGate) advance() {
	run := g.last()
	if run.State == policy.Planning && !run.Traced {
		g.trace(run)
	}
	tree := g.trees[position(run.Commit)]
	want := g.wanted(run)
	switch {
	case run.State == policy.Planning && tree.Root.Dir != g.root:
		g.end(run, policy.Failed, policy.Result{})
	case run.State == policy.Planning:
		var evidence policy.PreviewResult
		if run.Request.Kind == policy.AskUnlock {
			evidence.Recovery.Lock.ID = "dead"
		}
		if run.Scope.Ansible {
			evidence.Preview = g.checkPlaybook(run)
		}
		if run.Scope.Terraform && (!g.planned || !slices.Equal(g.infra.Terraform, want.Terraform)) {
			evidence.Plan = &policy.Plan{Changes: []policy.Change{{Address: "terraform_data.root", Actions: []string{"update"}}}}
		}
		check(g.gate().Preview(run, evidence, policy.SavedHashes{}))
		g.follow(g.gate().Successor(run))
	case must(g.gate().Claim(run, nil)):
		if run.Scope.Terraform {
			g.infra.Terraform = want.Terraform
			g.planned = run.Request.Kind != policy.AskDestroy
		}
		var result policy.Result
		if run.Scope.Ansible {
			result = g.runPlaybook(run)
		}
		g.end(run, policy.Applied, result)
	}
	g.keepOrLoseTurn()
	g.remind()
}

func (g *quickGate) trace(run *policy.Run) {
	watched := g.watched(run.Commit)
	run.Watched = &policy.WatchRecord{Trees: watched}
	base := run.Base
	applied := g.Env.AppliedWatched
	if run.Request.Kind == policy.AskRollback {
		base = run.Commit
		applied = g.Runs[run.Request.To-1].Watched
	}
	query := Query{
		Commit: run.Commit, Applied: base, First: g.Env.First, FirstHead: g.Env.FirstHead, Watched: watched,
		WatchedAt:   func(_ context.Context, sha string) (Paths, error) { return g.watched(sha), nil },
		SameWatched: run.Watched.Equal(applied),
	}
	if applied != nil {
		query.AppliedWatched = folders(applied.Trees)
	}
	found := must(Find(g.ctx, &g.repo, query))
	var commits []policy.Commit
	for _, c := range found.Commits {
		if g.flaw == followsPaths && (position(c.SHA) <= position(run.Base) || !slices.ContainsFunc(c.Paths, watched.Contains)) {
			continue
		}
		commit := g.origins[position(c.SHA)]
		commit.Exempt = found.Exempt[c.SHA]
		commits = append(commits, commit)
	}
	changed := policy.Tools{Terraform: true, Ansible: true}
	if settled := g.Env.Settled.Commit; settled != "" {
		paths := differing(g.repo.files[position(settled)], g.repo.files[position(run.Commit)])
		changed.Terraform = slices.ContainsFunc(paths, g.terraformReads(run.Commit).Contains)
		changed.Ansible = slices.Contains(paths, histories.SharedFile)
	}
	check(g.gate().Trace(run, commits, g.Env.ScopeOf(run, policy.Tools{Terraform: true, Ansible: true}, changed), nil))
}

var buttons = map[string]policy.Action{
	"Approve": policy.Approve, "Accept": policy.Accept, "Identify": policy.Identify, "Discard": policy.Discard, "Plan again": policy.PlanAgain,
	"Approve for later": policy.ApproveLater, "Waive": policy.Waive,
}

func (g *quickGate) Card() histories.Card {
	run := g.last()
	card := histories.Card{Run: run.ID, Handle: len(g.clicks), Settled: run.State == policy.Applied || run.State == policy.Unneeded}
	card.Request = requestOf(run.Request)
	g.clicks = append(g.clicks, policy.Click{Run: run.ID, Seen: run.Seen(), Reason: "read it"})
	actions := g.gate().Actions(run)
	for label, action := range buttons {
		if slices.Contains(actions, action) {
			card.Buttons = append(card.Buttons, label)
		}
	}
	return card
}

func (g *quickGate) Press(who string, card histories.Card, button, answer string) bool {
	click := g.clicks[card.Handle]
	click.Slack = who
	click.Action = buttons[button]
	if button == "Approve all" {
		click = policy.Listing{Wave: 1}.Click(policy.Listed{Run: click.Run, Digest: click.Seen}, who)
	}
	click.ApplyAt = g.now.Add(histories.Wait)
	if g.flaw == appliesEarly {
		click.ApplyAt = g.now.Add(time.Minute)
	}
	run := g.Runs[click.Run-1]
	for _, unknown := range g.gate().UnknownAuthors(run) {
		click.Answers = append(click.Answers, policy.Answer{ID: unknown.ID, Login: answer})
	}
	next, err := g.gate().Decide(run, click)
	g.start(next)
	g.advance()
	return err == nil
}

// Pass looks at the environment only once that is due, as the sweep does.
func (g *quickGate) Pass(d time.Duration) {
	due := g.gate().NextDue(g.open())
	g.now = g.now.Add(d)
	if due.IsZero() || due.After(g.now) {
		return
	}
	must(g.gate().Expire(g.last()))
	check(g.gate().Release(g.last()))
	g.advance()
}

func (g *quickGate) SetFrozen(frozen bool) {
	g.Env.Freeze = nil
	if frozen {
		g.Env.Freeze = &policy.Freeze{By: histories.People[0]}
	}
	g.gate().Tick()
	g.advance()
}

func (g *quickGate) Backup() { g.backup = must(json.Marshal(g.stored)) }

func (g *quickGate) Restore() {
	g.stored = stored{}
	check(json.Unmarshal(g.backup, &g.stored))
	if g.flaw != trustsBackups {
		g.start(must(g.gate().Restore(g.open())))
	}
	g.Configure(g.name, g.root)
}

func (g *quickGate) Infrastructure() histories.Infrastructure { return g.infra }
