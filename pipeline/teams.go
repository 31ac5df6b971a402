package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	// teamsEvery keeps the names on cards current. A click and an apply ask for themselves.
	teamsEvery = 5 * time.Minute
	// readingStandsFor is how long a worker goes by a serving node's reading of a team that it cannot read itself.
	readingStandsFor = 2 * verifyEvery
)

var (
	errGroupUnconfirmed = errors.New("no serving node has read it lately")
	errNoSlack          = errors.New("a worker cannot ask Slack")
)

// teams keeps the stored members of GitHub's teams and Slack's user groups up to date.
type teams struct {
	db     *envtx.DB
	source *source.Source
	chat   Chat // nil on a worker
}

// refresh reads the environments' teams, unless that was done after since. A team that cannot be read grants nothing
// from then on. outage is why one might be read if it is tried again.
func (t *teams) refresh(ctx context.Context, since time.Time, envs ...string) (outage, err error) {
	return t.readAll(ctx, t.teamsOf(envs), func(old policy.Membership) bool { return !old.AskedAt.After(since) || old.Problem != "" }, true)
}

// refreshNow is refresh for a click, which is judged by whatever could be read.
func (t *teams) refreshNow(ctx context.Context, envs ...string) error {
	_, err := t.refresh(ctx, t.db.Now(), envs...)
	return err
}

// keepFresh lets an outage pass, which would otherwise take every name off every card for a while.
func (t *teams) keepFresh(ctx context.Context, all []policy.Team) error {
	if len(all) == 0 {
		return nil
	}
	approved, err := t.db.Store.OpenIn(ctx, policy.Approved)
	if err != nil {
		return err
	}
	awaited := t.teamsOf(approved)
	outage, err := t.readAll(ctx, all, func(old policy.Membership) bool {
		age := t.db.Now().Sub(old.AskedAt)
		return age >= teamsEvery || age >= verifyEvery && (old.Problem != "" || slices.Contains(awaited, old.Team))
	}, false)
	return errors.Join(outage, err)
}

func (t *teams) teamsOf(envs []string) []policy.Team {
	var named policy.Teams
	for _, name := range envs {
		if env := t.db.InForce().Env(name); env != nil {
			named.Approvers = append(named.Approvers, env.Rules.Teams.All()...)
		}
	}
	return named.All()
}

func (t *teams) readAll(ctx context.Context, all []policy.Team, due func(policy.Membership) bool, strict bool) (outage, err error) {
	known, err := t.db.Store.Memberships(ctx, all)
	for _, team := range all {
		old := known[team]
		if err != nil || !due(old) {
			continue
		}
		m := policy.Membership{Team: team, AskedAt: t.db.Now()}
		var problem error
		if m.People, problem = t.read(ctx, team); problem != nil {
			m.Problem = t.db.InForce().Mask.String(problem.Error())
		}
		if problem != nil && t.chat == nil { // its token may see less than theirs, which must cost nobody their rights
			if t.db.Now().Sub(old.AskedAt) > readingStandsFor {
				outage = fmt.Errorf("%s: %w, and %w", team, problem, errGroupUnconfirmed)
			}
			continue
		}
		if passing(team, problem) {
			outage = problem
			if !strict {
				continue
			}
		}
		err = t.db.Batch(ctx, func(b envtx.Batch) error { return saveMembership(b, m) })
	}
	return outage, err
}

// passing reports whether a failure to read a team may end by itself.
func passing(team policy.Team, problem error) bool {
	if team.OnGitHub() {
		return github.Unavailable(problem)
	}
	_, refused := errors.AsType[policy.Refusal](problem)
	return problem != nil && !refused
}

func (t *teams) read(ctx context.Context, team policy.Team) ([]string, error) {
	gate := policy.Gate{Rules: policy.Rules{People: t.db.InForce().Config.Entries()[0].Rules.People}}
	if !team.OnGitHub() {
		if t.chat == nil {
			return nil, errNoSlack
		}
		ids, err := t.chat.GroupMembers(ctx, team)
		return gate.PeopleAmong(nil, ids), err
	}
	accounts, err := t.source.GitHub.TeamMembers(ctx, team)
	if err != nil {
		return nil, err
	}
	if err := t.source.PinAccounts(ctx, gate.Rules.People, nil); err != nil {
		t.db.Warn("pinning accounts")(err) // those who are not pinned yet are no members
	}
	gate.Accounts, err = t.db.Store.Accounts(ctx)
	return gate.PeopleAmong(accounts, nil), err
}

// saveMembership audits what has changed, and has the cards that it bears on judged and drawn again.
func saveMembership(b envtx.Batch, m policy.Membership) error {
	known, err := b.Store.Memberships(b.Ctx, []policy.Team{m.Team})
	old := known[m.Team]
	if err != nil || old.AskedAt.After(m.AskedAt) { // a later question was answered sooner
		return err
	}
	change := m.Since(old)
	if err := b.Store.SaveMembership(b.Ctx, m); err != nil || change == "" {
		return err
	}
	if _, err := b.Store.Record(b.Ctx, storage.Event{At: m.AskedAt, Kind: storage.TeamChanged, Text: change}); err != nil {
		return err
	}
	open, err := b.Store.OpenStates(b.Ctx)
	for name := range open {
		if env := b.Catalog.Env(name); err == nil && env != nil && slices.Contains(env.Rules.Teams.All(), m.Team) {
			err = b.Update(name, func(tx *envtx.Tx) error { return tx.Enqueue(storage.ShowJob{Run: tx.Env.LastRun}) })
		}
	}
	return err
}
