package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/internal/testbed/stage"
)

// ledger is the property test's own account of what people did, and of what the gate may therefore do.
// It knows nothing of the policy package, and reads only what people could: cards, and whether they were refused.
type ledger struct {
	approvers []string
	admin     string
	approvals int

	branch   []*revision // oldest first
	rewrites []*revision // force pushes since the last full apply
	runs     map[int64]*ballot
	askers   []string // of the newest request, and those who had it planned again
	whole    []int    // the numbers of the revisions that were applied in full
}

// revision is a commit on the branch, or a force push.
type revision struct {
	sha     string
	root    rootModule
	authors []string
	watched bool

	unreviewed bool // pushed, and not yet accepted
	shown      bool // some card has named it
	applied    bool
}

// ballot is who pressed which button of one run, and was not refused.
type ballot struct {
	pressed map[string][]string
	over    string // why the run may never be applied
}

// rootModule is the content of the Terraform root at one revision.
type rootModule struct {
	number, server int
	cache          bool
	flaw           flaw
}

// A flaw lasts for one revision: the next one mends it.
type flaw string

const (
	planFails        flaw = "fails to plan"
	applyFails       flaw = "fails to apply"
	replacesDatabase flaw = "replaces the database"
)

// text has a marker, which writes down every real apply and which destroy.allow lets go.
func (r rootModule) text() string {
	status := 0
	if r.flaw == applyFails {
		status = 1
	}
	text := backend("prod") + resource("app", fmt.Sprint(r.number)) + fmt.Sprintf(`
resource "terraform_data" "marker" {
  triggers_replace = %d
  provisioner "local-exec" { command = "echo %[1]d >> '$HOST/applies'; exit %d" }
}
resource "terraform_data" "server" { triggers_replace = %d }
resource "terraform_data" "database" { triggers_replace = %t }
`, r.number, status, r.server, r.flaw == replacesDatabase)
	if r.cache {
		text += resource("cache", "warm")
	}
	if r.flaw == planFails {
		text += `output "broken" { value = local.undeclared }` + "\n"
	}
	return text
}

// tip is the newest revision that touches the root.
func (l *ledger) tip() *revision {
	for _, r := range slices.Backward(l.branch) {
		if r.watched {
			return r
		}
	}
	panic("the first revision is watched, and is never lost")
}

// rewind drops up to n commits, and returns the one that is then the head.
func (l *ledger) rewind(pusher string, n int) *revision {
	keep := max(len(l.branch)-n, 1)
	if slices.ContainsFunc(l.branch[keep:], func(r *revision) bool { return r.shown }) {
		l.rewrites = append(l.rewrites, &revision{sha: "force push", authors: []string{pusher}, unreviewed: true})
	}
	l.branch = l.branch[:keep]
	return l.branch[keep-1]
}

func (r *revision) namedOn(card stage.Card) bool { return strings.Contains(card.Plain(), r.sha[:7]) }

// rangeOf is all that has not been applied, up to the newest revision that the card names.
func (l *ledger) rangeOf(card stage.Card) []*revision {
	var unapplied []*revision
	if staysBehind(card) {
		return nil
	}
	named := 0
	for _, r := range l.branch {
		if r.watched && !r.applied {
			if unapplied = append(unapplied, r); r.namedOn(card) {
				named = len(unapplied)
			}
		}
	}
	return slices.Concat(l.rewrites, unapplied[:named])
}

func (l *ledger) see(card stage.Card) {
	if l.runs[card.Run] == nil {
		for _, older := range l.runs {
			older.end("newest-only: a newer run exists")
		}
		l.runs[card.Run] = &ballot{pressed: map[string][]string{}}
	}
	for _, r := range l.branch {
		r.shown = r.shown || r.watched && r.namedOn(card)
	}
}

func (b *ballot) end(why string) {
	if b.over == "" {
		b.over = why
	}
}

// press records a click that was not refused.
func (l *ledger) press(who string, card stage.Card, button string) {
	b := l.runs[card.Run]
	if !slices.Contains(b.pressed[button], who) {
		b.pressed[button] = append(b.pressed[button], who)
	}
	switch {
	case button == "Plan again" && requestOn(card) != "":
		l.askers = append(l.askers, who)
	case button == "Discard":
		b.end("it was discarded")
	case button == "Accept" && (who == l.admin || slices.Contains(l.approvers, who)):
		for _, r := range l.rangeOf(card) {
			r.unreviewed = r.unreviewed && slices.Contains(r.authors, who)
		}
	}
}

// mayPlan says why the card's code should not have run, if it should not.
func (l *ledger) mayPlan(card stage.Card) error {
	for _, r := range l.rangeOf(card) {
		if r.unreviewed {
			return fmt.Errorf("pull-request: no second person accepted %s by %v", r.sha, r.authors)
		}
	}
	return nil
}

// mayApply says which rule was broken when this card applied that revision and destroyed those resources, if any was.
func (l *ledger) mayApply(card stage.Card, number int, destroyed []string) error {
	b, tip := l.runs[card.Run], l.tip()
	switch {
	case b.over != "":
		return fmt.Errorf("the run was over: %s", b.over)
	case requestOn(card) == histories.Rollback && !slices.Contains(destroyed, "database"):
	case number != tip.root.number:
		return fmt.Errorf("newest-only: the branch is at revision %d", tip.root.number)
	case !tip.namedOn(card):
		return fmt.Errorf("exact-apply: the card does not show %s", tip.sha)
	case slices.Contains(destroyed, "database"):
		return errors.New("destroy: destroy.never protects the database")
	}
	// The revision of nobody's stands for an empty range, which needs approvals too.
	for _, r := range append(l.rangeOf(card), &revision{sha: "the run"}) {
		if l.seconds(b.pressed["Approve"], r) < l.approvals {
			return fmt.Errorf("second-person: %s by %v was approved only by %v", r.sha, r.authors, b.pressed["Approve"])
		}
		if len(destroyed) > 0 && l.seconds(b.pressed["Allow destroy"], r) == 0 {
			return fmt.Errorf("destroy: %v went, and for %s by %v only %v allowed it", destroyed, r.sha, r.authors, b.pressed["Allow destroy"])
		}
	}
	return cmp.Or(l.mayApplyRequest(card, number), l.mayPlan(card))
}

// seconds counts the approvers among people who did not write the revision.
func (l *ledger) seconds(people []string, r *revision) (n int) {
	for _, who := range people {
		if slices.Contains(l.approvers, who) && !slices.Contains(r.authors, who) {
			n++
		}
	}
	return n
}

func (l *ledger) recordApply(card stage.Card, number int) {
	l.runs[card.Run].end("exact-apply: it was applied once already")
	if requestOn(card) == histories.Rollback {
		l.rollBack(number)
		return
	}
	if l.tip().root.flaw == applyFails || requestOn(card) == histories.Partial {
		return
	}
	l.whole = append(l.whole, number)
	l.rewrites = nil
	for _, r := range l.branch {
		r.applied = true
	}
}
