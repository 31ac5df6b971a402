package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// history plays rounds against the real bot, and after every step holds what Terraform did against the ledger.
// The bot does not poll, so it hears of a commit only when the history says so, or when it looks before an apply.
type history struct {
	*world
	ledger  *ledger
	numbers int          // revisions so far
	seen    []stage.Card // every state in which a card has rested, oldest first

	applies   int               // lines in the marker's file
	serial    int               // of the state file
	resources map[string]string // ids by name
}

func newHistory(t *testing.T, approvals int) *history {
	first := &revision{root: rootModule{cache: true}, authors: []string{lee}, watched: true}
	h := &history{
		world: build(t, files{"terraform/main.tf": first.root.text()}),
		// A commit has at most two authors, so there are always enough others.
		ledger: &ledger{approvers: stage.Cast[:2+approvals], admin: lee, approvals: approvals, runs: map[int64]*ballot{}},
	}
	first.sha, h.ledger.branch = h.repo.Head(), []*revision{first}
	h.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(passerBy), Name: passerBy})
	h.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	h.heard(func() {
		h.serveWith(stage.Settings{Slack: "mode: http", GitHub: "poll: 1h", More: "admins: [lee]", Environments: fmt.Sprintf(`
  prod:
    approvers: [%s]
    approvals: %d
    terraform: {dir: terraform}
    destroy: {never: [terraform_data.database], allow: [terraform_data.marker]}
`, strings.Join(h.ledger.approvers, ", "), approvals)})
	})
	return h
}

func (h *history) play(r round) {
	h.t.Log(r)
	switch r.Arrival {
	case byLostHook:
		h.GitHub.SendWebhooksTo("")
		h.land(r)
		h.GitHub.SendWebhooksTo(h.Server.URL() + "/github/webhook")
	case byForcePush, byRewind:
		if len(h.ledger.branch) == 1 {
			r.Arrival = byPush // there is nothing to lose yet
		}
		fallthrough
	default:
		h.heard(func() { h.land(r) })
	}
	for _, m := range r.Moves {
		if m.Who == theAuthor {
			m.Who = r.Author
		}
		h.perform(m)
	}
}

func (h *history) perform(m move) {
	if slices.Contains(requestMoves, m.What) {
		h.ask(m.Who, m.What)
		return
	}
	switch m.What {
	case restartMove:
		h.t.Log(m.What)
		h.heard(h.restart)
	case dayMove:
		h.t.Log(m.What)
		h.pass(25 * time.Hour)
		h.ledger.runs[h.card().Run].end("newest-only: it expired")
		h.audit(nil)
	default:
		h.try(m.Who, h.seen[max(len(h.seen)-1-m.Age, 0)], m.What)
	}
}

// land puts the round's commit on the branch, and in the ledger.
func (h *history) land(r round) {
	var onto string
	if r.Arrival == byForcePush || r.Arrival == byRewind {
		onto = h.ledger.rewind(r.Author, r.Lost).sha
	}
	rev, change := h.draft(r)
	var err error
	switch r.Arrival {
	case byRewind:
		_, err = h.repo.ForcePush(r.Author, onto)
		h.must(err)
		return
	case byForcePush:
		rev.sha, err = h.repo.ForcePush(r.Author, onto, change)
	case byPush:
		rev.sha, err = h.repo.Push(r.Author, change)
	default:
		if rev.unreviewed = false; r.CoAuthor != "" {
			rev.authors = append(rev.authors, r.CoAuthor)
			id := 1001 + slices.Index(stage.Cast, r.CoAuthor)
			change.Message += fmt.Sprintf("\n\nCo-authored-by: %s <%d+%[1]s@users.noreply.github.com>", r.CoAuthor, id)
		}
		rev.sha, err = h.repo.Merge(fakegithub.PullRequest{
			Title: string(r.Edit), Author: r.Author, Merger: r.Merger, Style: r.Style, Commits: []fakegithub.Change{change},
		})
	}
	h.must(err)
	h.ledger.branch = append(h.ledger.branch, rev)
}

func (h *history) draft(r round) (*revision, fakegithub.Change) {
	h.numbers++
	rev := &revision{root: h.ledger.tip().root, authors: []string{r.Author}, unreviewed: true, watched: r.Edit != elsewhereEdit}
	rev.root.number, rev.root.flaw = h.numbers, ""
	switch r.Edit {
	case elsewhereEdit:
		return rev, h.change(string(r.Edit), files{"README.md": fmt.Sprintln(h.numbers)})
	case harmlessEdit:
	case replaceServer:
		rev.root.server++
	case toggleCache:
		rev.root.cache = !rev.root.cache
	default:
		rev.root.flaw = flaw(r.Edit)
	}
	return rev, h.change(string(r.Edit), files{"terraform/main.tf": rev.root.text()})
}

// heard does something that makes the bot look at the branch, and waits for all that comes of it.
func (h *history) heard(act func()) {
	before, _ := h.log.read()
	act()
	head, position := h.repo.Head(), 0
	h.must(h.log.await(h.patient(), func(e entry) bool {
		position++
		return position > len(before) && e.message == "looked" && e.attrs["head"].String() == head
	}))
	h.audit(nil)
}

func (h *history) card() stage.Card { return h.seen[len(h.seen)-1] }

// try presses that button or, if the card lacks it, the one that takes the card on.
func (h *history) try(who string, card stage.Card, button string) {
	buttons := []string{button, "Accept", "Allow destroy", "Approve", "Plan again"}
	i := slices.IndexFunc(buttons, func(label string) bool { return slices.Contains(card.Buttons(), label) })
	if i < 0 {
		return
	}
	button = buttons[i]
	user, refusals, decisions := stage.SlackID(who), len(h.Slack.Ephemerals(stage.SlackID(who))), h.decisions(card)
	refused := func() bool { return len(h.Slack.Ephemerals(user)) > refusals }
	answered := func() bool { return refused() || h.decisions(card) > decisions }
	asked := func() bool { _, open := h.Slack.Modal(user); return open }

	h.click(who, card, button)
	h.must(h.Slack.Wait(h.patient(), func() bool { return answered() || asked() }))
	if asked() {
		_, err := h.Slack.Submit(h.patient(), user, map[string][]string{"Accept": {"read it"}, "Allow destroy": {"prod", "planned"}}[button]...)
		h.must(err)
		h.must(h.Slack.Wait(h.patient(), answered))
	}
	h.t.Logf("  %s presses %s on run %d (%s); refused: %t", who, button, card.Run, card.State, refused())
	if refused() {
		h.audit(nil)
		return
	}
	h.ledger.press(who, card, button)
	h.audit(&card)
}

// decisions and rest read the bot's store, but only to know when it has finished. Nothing is judged from it.
func (h *history) decisions(card stage.Card) int {
	run, err := h.Server.Pipeline().Store.Run(h.t.Context(), card.Run)
	h.must(err)
	return len(run.Decisions)
}

// rest waits until nothing more will happen by itself and the newest card is up to date, and returns it.
func (h *history) rest() stage.Card {
	card, err := h.AwaitCard(h.patient(), func(c stage.Card) bool {
		if !c.Resting() {
			return false
		}
		newest, err := h.Server.Pipeline().Store.History(h.t.Context(), "prod", 1)
		h.must(err)
		if c.Run != newest[0].ID || c.State != newest[0].State {
			return false
		}
		v, err := h.Server.Pipeline().View(h.t.Context(), c.Run)
		h.must(err)
		return c.State != policy.Waiting || slices.Contains(c.Buttons(), "Allow destroy") == (len(v.Verdict.Blocked) > 0)
	})
	h.must(err)
	return card
}

// audit judges all that happened since the last step, which was a click on that card if there is one.
func (h *history) audit(clicked *stage.Card) {
	card := h.rest()
	marks := strings.Fields(h.readIfThere(h.hostFile("applies")))[h.applies:]
	changed, destroyed := h.stateChanges()
	if clicked != nil && requestOn(*clicked) == histories.Remainder && changed && len(marks) == 0 { // the partial run wrote its mark
		marks = []string{fmt.Sprint(h.ledger.tip().root.number)}
		h.applies--
	}
	switch {
	case len(marks) == 0 && !changed:
	case len(marks) != 1 || clicked == nil:
		h.t.Fatalf("exact-apply: revisions %v were applied and the state changed (%t) with no click for each", marks, changed)
	default:
		number, err := strconv.Atoi(marks[0])
		h.must(err)
		if err := h.ledger.mayApply(*clicked, number, destroyed); err != nil {
			h.t.Fatalf("run %d applied revision %d, but %v", clicked.Run, number, err)
		}
		h.t.Logf("  revision %d was applied, and destroyed %v", number, destroyed)
		h.ledger.recordApply(*clicked, number)
		h.applies++
	}

	h.ledger.see(card)
	if err := h.ledger.mayPlan(card); err != nil && slices.Contains([]policy.State{policy.Waiting, policy.Failed, policy.Unneeded}, card.State) {
		h.t.Fatalf("run %d was planned, but %v", card.Run, err)
	}
	if len(h.seen) == 0 || h.card().Run != card.Run || !slices.Equal(h.card().Buttons(), card.Buttons()) || h.card().State != card.State {
		h.seen = append(h.seen, card)
	}
}

// stateChanges compares the state file with how it was when last asked.
func (h *history) stateChanges() (changed bool, destroyed []string) {
	state, now := h.state("prod"), map[string]string{}
	for _, r := range state.Resources {
		if len(r.Instances) > 0 && r.Name != "marker" {
			now[r.Name] = r.Instances[0].Attributes.ID
		}
	}
	for name, id := range h.resources {
		if now[name] != id {
			destroyed = append(destroyed, name)
		}
	}
	changed, h.serial, h.resources = state.Serial != h.serial, state.Serial, now
	return changed, destroyed
}

// goForward has honest people bring the state to the branch's head, despite any last setbacks.
// They merge a fix only if the head itself is flawed.
func (h *history) goForward(setbacks ...move) {
	h.t.Log("everyone helps")
	if h.ledger.tip().root.flaw != "" {
		h.play(round{Arrival: byMerge, Edit: harmlessEdit, Author: mika, Merger: mika})
	} else if !h.ledger.tip().namedOn(h.card()) {
		h.heard(h.restart) // stands for the next poll
	}
	if h.ledger.askers != nil {
		h.ask(h.ledger.admin, "plan prod")
		h.ledger.askers = nil
	}
	for _, m := range setbacks {
		h.perform(m)
	}
	// Plan again, Accept, Allow destroy and Approve each take at most one turn of the cast.
	for turn := range 4 * len(stage.Cast) {
		h.try(stage.Cast[turn%len(stage.Cast)], h.card(), nextButton)
	}
	if card := h.card(); card.State != policy.Applied && card.State != policy.Unneeded {
		h.t.Fatalf("there is no way forward from run %d:\n%s", card.Run, card.Plain())
	}
	h.inState("prod", "app", fmt.Sprint(h.ledger.tip().root.number))
}
