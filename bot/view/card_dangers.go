package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// leadingRisks leaves room on the first screen for a destroy, which may be worse than any of them.
const leadingRisks = 3

// splitRisks returns the risks that lead the card, and those that follow its destroys.
func splitRisks(v card) (leading, following []summary.Row) {
	risks := summary.Risks(v.Run.Plan)
	if len(risks) <= leadingRisks || len(destructive(v.Run)) == 0 {
		return risks, nil
	}
	return risks[:leadingRisks], risks[leadingRisks:]
}

func drawRisks(p *page, v card) {
	if leading, _ := splitRisks(v); len(leading) > 0 {
		p.paragraph()
		p.line(bold("⚠️ " + count(riskCount(v.Run), "risk")))
		graveList(p, leading)
	}
}

func drawMoreRisks(p *page, v card) {
	if _, following := splitRisks(v); len(following) > 0 {
		p.paragraph()
		p.line(bold("⚠️ The other risks"))
		graveList(p, following)
	}
}

func riskCount(run *policy.Run) (n int) {
	if run.Plan != nil {
		for _, c := range run.Plan.Changes {
			n += len(c.Risks)
		}
	}
	return n
}

func destructive(run *policy.Run) []policy.Change {
	if run.Plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(run.Plan.Changes), func(c policy.Change) bool { return !c.Destructive() })
}

// drawDestroys stays after Allow destroy, since someone else may press Approve.
func drawDestroys(p *page, v card) {
	switch v.Run.State {
	case policy.Waiting:
		drawDestroyed(p, v, "🛑 Protected by destroy.never", v.Verdict.Forbidden)
		if len(v.Verdict.Forbidden) > 0 {
			p.line(plain("Nobody can allow this. Merge a change that keeps it."))
		}
		drawDestroyed(p, v, "⛔ Blocked", v.Verdict.Blocked)
		drawDestroyed(p, v, "🔥 Allowed to be destroyed", v.Verdict.Allowed)
		drawDestroyed(p, v, "🔥 Allowed by destroy.allow", v.Verdict.Preallowed)
	case policy.Applied:
		drawDestroyed(p, v, "🔥 Destroyed", destructive(v.Run))
	default:
		drawDestroyed(p, v, "🔥 To destroy", destructive(v.Run))
	}
}

func drawDestroyed(p *page, v card, title string, changes []policy.Change) {
	if len(changes) == 0 {
		return
	}
	p.paragraph()
	p.line(bold(fmt.Sprintf("%s: %d", title, len(changes))))
	graveList(p, summary.Destroys(v.Run.Plan, changes))
	if v.Run.State == policy.Waiting {
		drawMovedBlocks(p, changes)
	}
}

// drawMovedBlocks never cuts a block, since people copy it.
func drawMovedBlocks(p *page, changes []policy.Change) {
	blocks := summary.MovedBlocks(changes)
	shown := slices.DeleteFunc(slices.Clone(blocks[:min(len(blocks), p.most, 3)]), func(block string) bool { return len(block) > lineLimit })
	if len(shown) == 0 {
		return
	}
	p.line(plain(summary.RenameAdvice))
	p.quote(strings.Join(shown, "\n"), threadQuote)
	if rest := len(blocks) - len(shown); rest > 0 {
		p.line(plainf("… and %d more%s", rest, inThread))
	}
}

// confirmLimit is Slack's, for the text of a confirmation.
const confirmLimit = 300

// riskWords names as many of a run's risks as fit in limit bytes, and counts the rest.
func riskWords(run *policy.Run, limit int) string {
	const tail = len("\nAnd 10000 more, on the card.")
	rows := summary.Risks(run.Plan)
	var lines []string
	for i, row := range rows {
		next := clip(printable(row.String(), ' ')+".", limit-tail)
		if len(strings.Join(append(lines, next), "\n")) > limit-tail {
			lines = append(lines, fmt.Sprintf("And %d more, on the card.", len(rows)-i))
			break
		}
		lines = append(lines, next)
	}
	return strings.Join(lines, "\n")
}

// confirmRisks is the question that Slack asks before it sends an Approve. It is nil for a run with no risk.
func confirmRisks(run *policy.Run) *slack.ConfirmationBlockObject {
	words := riskWords(run, confirmLimit)
	if words == "" {
		return nil
	}
	title := clip("Approve "+count(riskCount(run), "risk")+" in "+run.Env+"?", 100)
	return slack.NewConfirmationBlockObject(label(title), label(words), label("Approve"), label("Back")).WithStyle(slack.StyleDanger)
}
