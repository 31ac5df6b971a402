package bench

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

func BenchmarkManyEnvironments(b *testing.B) {
	const environments, size = 500, 50_000
	repository := roots(environments)
	for i := 0; len(repository) < size; i++ {
		repository[fmt.Sprintf("services/s%03d/pkg%d/file%d.go", i%500, i/500%10, i)] = fmt.Sprintf("package pkg // %d\n", i)
	}
	timeToCard := func(w *world) func() float64 {
		card, release := w.await(after("env0", 0), policy.Unneeded), 0
		return func() (seconds float64) {
			release++
			card, seconds = w.timeToCard(card, files{"env0/main.tf": resources(10, release)}, "+10 ~0 -0")
			return seconds
		}
	}
	many, one := newWorld(b, repository), newWorld(b, repository)
	settings := many.settle(environments)
	one.settle(1)
	for _, card := range many.Cards() { // or the time to look through them would count against the bot
		if card.Env != "env0" {
			many.Slack.DeleteMessage(card.Channel, card.TS)
		}
	}
	took := inTurns(3**rounds, timeToCard(many), timeToCard(one))
	report(row{"Webhook to card: 500 environments against 1, 50,000 files", "s", took[0], took[1], ratioAtMost(1.5)})

	requests, unconditional := many.idlePolls(settings)
	report(row{"  GitHub requests for each idle poll", "", samples{requests}, nil, atMost(1)},
		row{"  those not answered with 304", "", samples{unconditional}, nil, atMost(0)})
}

// idlePolls restarts the bot with a short interval, and returns what a poll costs on average.
func (w *world) idlePolls(settings string) (requests, unconditional float64) {
	const polls = 5
	w.poll = time.Second
	w.serve(settings)
	// The first 304 ends the start's work. Counting begins and ends halfway between two polls.
	for range 2 {
		notModified := func() int {
			return len(slices.DeleteFunc(w.GitHub.Requests(), func(r string) bool { return strings.Contains(r, ".git/") })) - w.GitHub.QuotaUsed()
		}
		before := notModified()
		w.until("a poll to be answered with 304", func() bool { return notModified() > before })
	}
	time.Sleep(w.poll / 2)
	before, quota := len(w.GitHub.Requests()), w.GitHub.QuotaUsed()
	time.Sleep(polls * w.poll)
	return float64(len(w.GitHub.Requests())-before) / polls, float64(w.GitHub.QuotaUsed()-quota) / polls
}

// BenchmarkSlackLimits runs once, as its time is set by the limits.
func BenchmarkSlackLimits(b *testing.B) {
	const environments = 50
	w := newWorld(b, roots(environments))
	w.settle(environments)
	w.Slack.SetQuota("chat.postMessage", 1, time.Second) // all in one channel
	w.Slack.SetQuota("chat.update", 50, time.Minute)
	w.Slack.SetQuota("files.getUploadURLExternal", 100, time.Minute)
	w.Slack.SetQuota("files.completeUploadExternal", 100, time.Minute)
	change := files{}
	for i := range environments {
		change[fmt.Sprintf("env%d/main.tf", i)] = resources(10, 1)
	}
	delivered := w.merge(change)
	for i := range environments {
		w.await(after(fmt.Sprint("env", i), environments), policy.Waiting, "+10 ~0 -0")
	}
	took := time.Since(delivered).Seconds()
	cards := len(w.Cards()) - environments
	if cards != environments {
		b.Errorf("%d cards for %d runs", cards, environments)
	}
	var refused, ignored float64
	for _, method := range []string{"chat.postMessage", "chat.update", "files.getUploadURLExternal", "files.completeUploadExternal"} {
		refused += float64(w.Slack.OverQuota(method))
	}
	for _, violation := range w.Slack.Violations() {
		if strings.Contains(violation, "Retry-After") {
			ignored++
		}
	}
	all := target{"all", func(r row) bool { return r.ours.median() == environments }}
	report(row{"A merge that touches 50 environments: cards with buttons", "", samples{float64(cards)}, nil, all},
		row{work: "  time to the last, under Slack's limits", unit: "s", ours: samples{took}},
		row{work: "  429s", ours: samples{refused}},
		row{"  429s ignored", "", samples{ignored}, nil, atMost(0)})
}

// roots are env0, env1 and so on, with no resources yet.
func roots(n int) files {
	f := files{}
	for i := range n {
		f[fmt.Sprintf("env%d/backend.tf", i)] = backend(fmt.Sprint("env", i))
	}
	return f
}

func rootSettings(n int) (settings string) {
	for i := range n {
		settings += environment(fmt.Sprint("env", i))
	}
	return settings
}

// settle serves the first n roots, all settled, and returns their settings. The bot notices them itself. It is then
// spared minutes of first plans, which would all be empty: the gate is given that outcome while the bot is stopped.
func (w *world) settle(n int) (settings string) {
	settings = rootSettings(n)
	w.serve(settings)
	_, err := w.AwaitCard(w.patient(), func(stage.Card) bool { return true })
	must(w.b, err)
	store := w.offline()
	must(w.b, store.Update(w.b.Context(), func(tx *storage.Tx) error {
		envs, err := tx.Environments(w.b.Context())
		for _, env := range envs {
			must(w.b, w.planNothing(tx, env))
		}
		return err
	}))
	must(w.b, store.Close())
	w.serve(settings)
	w.untilSettled(n)
	return settings
}

// untilSettled waits until this many runs in all were found to need nothing.
func (w *world) untilSettled(runs int) {
	w.until("every environment to be settled", func() bool {
		return len(slices.DeleteFunc(w.Cards(), func(c stage.Card) bool { return c.State != policy.Unneeded })) == runs
	})
	w.rest()
}

func (w *world) planNothing(tx *storage.Tx, env *policy.Environment) error {
	ctx := w.b.Context()
	run, err := tx.OpenRun(ctx, env.Name)
	if run == nil {
		return err
	}
	gate := policy.Gate{Env: env, Now: time.Now()}
	must(w.b, gate.Trace(run, nil, policy.Scope{Terraform: true}, nil))
	must(w.b, gate.Preview(run, policy.PreviewResult{Plan: &policy.Plan{}}, policy.SavedHashes{}))
	must(w.b, tx.SaveRun(ctx, run))
	must(w.b, tx.SaveEnvironment(ctx, env))
	return tx.Enqueue(ctx, storage.ShowJob{Run: run.ID})
}

// offline stops the bot, and opens its database.
func (w *world) offline() *storage.Store {
	w.stop()
	store, err := storage.Open(w.b.Context(), storage.Options{Dir: w.DataDir(), Log: slog.New(slog.DiscardHandler)})
	must(w.b, err)
	return store
}
