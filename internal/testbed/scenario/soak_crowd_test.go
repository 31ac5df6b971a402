package scenario

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// release is one version of an environment's root.
func release(env string, version int) files {
	return files{env + "/main.tf": backend(env) + resource("app", fmt.Sprint("v", version)), env + "/version": fmt.Sprintln(version)}
}

// act is something that a person asked for. A command names an environment, and a click a run too.
type act struct {
	slack  string
	action policy.Action
	env    string
	run    int64
}

// crowd is the people of a fault run, who know only what Slack shows them. Mika writes all the code.
type crowd struct {
	w      *world
	tally  *tally
	chance *rand.Rand

	commits      map[string][]string // by environment and version
	sent         map[act]int
	acknowledged map[act]int
	lastActed    map[int64]time.Time // by run
	settling     atomic.Bool         // no more merges: get what there is applied
	done         atomic.Bool
}

func newCrowd(w *world, l *tally, chance *rand.Rand) *crowd {
	c := &crowd{
		w: w, tally: l, chance: chance,
		commits: map[string][]string{}, sent: map[act]int{}, acknowledged: map[act]int{}, lastActed: map[int64]time.Time{},
	}
	for _, env := range soakEnvs {
		c.commits[env] = []string{w.repo.Head()}
	}
	return c
}

func (c *crowd) work(ctx context.Context) {
	for range time.Tick(5 * soakTick) {
		if ctx.Err() != nil {
			return
		}
		newest, settled := map[string]stage.Card{}, c.settling.Load()
		for _, card := range c.w.Cards() {
			newest[card.Env] = card
		}
		for _, env := range soakEnvs {
			card, posted := newest[env]
			settled = settled && c.current(card) && (card.State == policy.Applied || card.State == policy.Unneeded)
			// Whoever sees nothing come of a click tries again.
			if posted && time.Since(c.lastActed[card.Run]) > time.Second && c.consider(ctx, card) {
				c.lastActed[card.Run] = time.Now()
			}
		}
		c.done.Store(settled)
	}
}

// version reads from a card which version it is about, or gives -1.
func (c *crowd) version(card stage.Card) int {
	version, text := len(c.commits[card.Env])-1, card.Plain()
	for version >= 0 && !strings.Contains(text, policy.Short(c.commits[card.Env][version])) {
		version--
	}
	return version
}

func (c *crowd) current(card stage.Card) bool {
	return card.Env != "" && c.version(card) == len(c.commits[card.Env])-1
}

func (c *crowd) consider(ctx context.Context, card stage.Card) (acted bool) {
	roll, settling := c.chance.IntN(10), c.settling.Load()
	switch {
	case card.State == policy.Planning && strings.Contains(card.Plain(), "/plangate clear"):
		err := c.w.Slack.Command(ctx, stage.SlackID(sam), stage.Channel, "clear "+card.Env)
		c.note(err, act{slack: stage.SlackID(sam), action: policy.AskClear, env: card.Env})
	case card.State == policy.Waiting && (settling || roll < 7):
		c.tally.approve(card, c.version(card))
		c.click(ctx, noor, card, "Approve", policy.Approve)
	case card.State == policy.Waiting && roll == 7 && c.version(card) > 0:
		c.click(ctx, mika, card, "Approve", policy.Approve)
	case card.State == policy.Waiting && roll == 8:
		c.click(ctx, sam, card, "Discard", policy.Discard)
	case card.State.Open() && card.State != policy.Waiting, !c.current(card):
		return false
	case settling && (card.State == policy.Applied || card.State == policy.Unneeded):
		return false
	default:
		c.merge(card.Env)
	}
	return true
}

func (c *crowd) click(ctx context.Context, who string, card stage.Card, button string, action policy.Action) {
	err := c.w.Slack.Click(ctx, stage.SlackID(who), card.Message, button)
	c.note(err, act{slack: stage.SlackID(who), action: action, env: card.Env, run: card.Run})
}

// note keeps apart what the bot did not acknowledge, which it may lose: Slack showed that person an error.
func (c *crowd) note(err error, a act) {
	if c.sent[a]++; err == nil {
		c.acknowledged[a]++
	}
}

func (c *crowd) merge(env string) {
	title := fmt.Sprintf("Release %d of %s", len(c.commits[env]), env)
	head, err := c.w.repo.Merge(fakegithub.PullRequest{
		Title: title, Author: mika, Commits: []fakegithub.Change{c.w.change(title, release(env, len(c.commits[env])))},
	})
	if err != nil {
		c.w.t.Error(err)
		return
	}
	c.commits[env] = append(c.commits[env], head)
}
