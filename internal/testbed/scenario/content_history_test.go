package scenario

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

var (
	historySeed  = flag.Uint64("histories.seed", 0, "the first seed of the random histories with real tools")
	historyCount = flag.Uint64("histories", 2, "how many of them to play")
)

func TestRandomHistoriesWithRealToolsNeedASecondPerson(t *testing.T) {
	testtools.Slow(t)
	t.Parallel()
	for n := range *historyCount {
		t.Run(fmt.Sprint("seed ", *historySeed+n), func(t *testing.T) {
			g := &realGate{tree: histories.Start}
			g.world = newWorld(t, g.files(g.tree))
			g.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
			g.must(histories.Play(g, *historySeed+n, 7))
		})
	}
}

// realGate is the whole bot with real tools. It does not poll, so it hears of each commit once, by a webhook.
type realGate struct {
	*world
	tree  histories.Tree
	env   string
	cards []stage.Card // by handle
}

func (g *realGate) files(tree histories.Tree) files {
	return files(tree.Files()).with(files{
		tree.Root.Dir + "/backend.tf": backend("prod"),
		"ansible/hosts.ini":           localHosts("web1"),
		"ansible/site.yml":            play("    - ansible.builtin.copy: {src: shared.txt, dest: $HOST/shared, mode: \"0644\"}\n"),
	})
}

func (g *realGate) Configure(env, root string) {
	g.env = env
	settings := stage.Settings{GitHub: "poll: 1h", Environments: g.places.Replace(fmt.Sprintf(`
  %s:
    approvers: [mika, noor, sam]
    terraform: {dir: %s}
    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}
    destroy: {allow: ["*"]}
`, env, root))}
	g.looksAgain(func() {
		if g.Server == nil {
			g.serveWith(settings)
			return
		}
		g.must(g.Stage.Configure(settings))
		g.must(g.Server.Reload(g.t.Context()))
	})
}

func (g *realGate) Land(c histories.Commit) {
	before, after := g.files(g.tree), g.files(c.Tree)
	g.tree = c.Tree
	change := g.change("Edit", after)
	for path := range before {
		if _, remains := after[path]; !remains {
			change.Delete = append(change.Delete, path)
		}
	}
	pull := fakegithub.PullRequest{Title: "Edit", Author: c.Opener, Style: fakegithub.Style(len(g.cards) % 3), Commits: []fakegithub.Change{change}}
	var head string
	var err error
	switch c.Via {
	case histories.Pushed:
		head, err = g.repo.Push(c.Author, change)
	case histories.Stacked:
		below := fakegithub.PullRequest{Title: "Prepare", Author: c.Opener, Commits: []fakegithub.Change{{}}}
		pull.Author = c.Author
		head, err = g.repo.MergeStack(fakegithub.Stack{Layers: []fakegithub.PullRequest{below, pull}, Merger: c.Opener, Listed: []int{0}})
	case histories.Unlinked:
		pull.Commits[0].Author = c.Email
		fallthrough
	default:
		head, err = g.repo.Merge(pull)
	}
	g.must(err)
	g.noticed(head)
}

// Card reads the bot's store, but only to know when the card is up to date.
func (g *realGate) Card() histories.Card {
	var found stage.Card
	g.must(g.Slack.Wait(g.patient(), func() bool {
		status, err := g.Server.Pipeline().Status(g.t.Context(), g.env)
		g.must(err)
		run := status.Last
		verdict := status.Gate.Judge(run)
		obstacle, _ := verdict.Blocker()
		for _, c := range g.Cards() {
			current := c.Run == run.ID && c.Env == g.env && c.State == run.State && strings.Contains(c.Plain(), policy.Short(run.Commit))
			if c.State == policy.Waiting {
				current = current && strings.Contains(c.Plain(), run.Digest[:8]) && strings.Contains(c.Plain(), obstacle.Text)
			}
			if current {
				found = c
			}
		}
		return found.Run != 0 && found.Resting()
	}))
	g.cards = append(g.cards, found)
	settled := found.State == policy.Applied || found.State == policy.Unneeded
	return histories.Card{Run: found.Run, Buttons: found.Buttons(), Settled: settled, Request: requestOn(found), Handle: len(g.cards) - 1}
}

// requestOn reads a card's headline.
func requestOn(card stage.Card) histories.Request {
	for part := range strings.SplitSeq(card.Text, " · ") {
		if slices.Contains(histories.Requests, histories.Request(part)) {
			return histories.Request(part)
		}
	}
	return ""
}

func (g *realGate) Ask(who string, c histories.Command) bool {
	g.Card()
	text := c.Verb + " " + g.env
	if c.Option != "" {
		text += " --" + c.Option + "=" + c.Value
	}
	return strings.Contains(g.slash(who, text), "Its card is on the way")
}

func (g *realGate) Press(who string, card histories.Card, button, answer string) bool {
	user := stage.SlackID(who)
	decisions := func() int {
		run, err := g.Server.Pipeline().Store.Run(g.t.Context(), card.Run)
		g.must(err)
		return len(run.Decisions)
	}
	refusals, before := len(g.Slack.Ephemerals(user)), decisions()
	refused := func() bool { return len(g.Slack.Ephemerals(user)) > refusals }
	answered := func() bool { return refused() || decisions() > before }
	asked := func() bool { _, open := g.Slack.Modal(user); return open }

	if button == "Approve for later" {
		if !slices.Contains(card.Buttons, button) {
			return false
		}
		answer = g.Now().Add(histories.Wait).Format(time.RFC3339)
	}
	g.click(who, g.cards[card.Handle], button)
	g.must(g.Slack.Wait(g.patient(), func() bool { return answered() || asked() }))
	if modal, open := g.Slack.Modal(user); open {
		fields := max(strings.Count(modal.Plain(), "Login, or nobody"), 1)
		_, err := g.Slack.Submit(g.patient(), user, slices.Repeat([]string{answer}, fields)...)
		g.must(err)
		g.must(g.Slack.Wait(g.patient(), answered))
	}
	return !refused()
}

func (g *realGate) Pass(d time.Duration) { g.pass(d) }

func (g *realGate) SetFrozen(frozen bool) {
	command := "unfreeze " + g.env
	if frozen {
		command = "freeze " + g.env + " quiet, please"
	}
	g.slash(sam, command)
}

func (g *realGate) Backup() {
	g.Card()
	g.must(g.Server.Pipeline().Store.Backup(g.t.Context(), filepath.Join(g.Dir, "backup.db")))
}

func (g *realGate) Restore() {
	g.Card()
	g.looksAgain(func() { g.restore(filepath.Join(g.Dir, "backup.db")) })
}

func (g *realGate) Infrastructure() histories.Infrastructure {
	g.Card()
	var inputs []string
	for _, r := range g.state("prod").Resources {
		for _, instance := range r.Instances {
			inputs = append(inputs, strings.Trim(string(instance.Attributes.Input.Value), `"`))
		}
	}
	return histories.Infrastructure{
		Terraform: histories.ReadMarks(strings.Join(inputs, " ")), Ansible: histories.ReadMarks(g.readIfThere(g.hostFile("shared"))),
	}
}
