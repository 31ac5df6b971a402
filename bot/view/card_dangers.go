package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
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

// leadingTasks are the worst few. The playbook's own lists start with the others.
func leadingTasks(p *page, run *policy.Run) []summary.Row {
	rows := summary.RiskyTasks(run.Preview)
	return rows[:min(len(rows), leadingRisks, p.grave)]
}

func drawRiskyTasks(p *page, v card) {
	if leading := leadingTasks(p, v.Run); len(leading) > 0 {
		p.paragraph()
		p.line(bold(count(len(summary.RiskyTasks(v.Run.Preview)), "risky task")))
		bullets(p, leading, rowSpans)
	}
}

func riskCount(run *policy.Run) int { return summary.CountRisks(run.Plan) }

func destructive(run *policy.Run) []policy.Change { return summary.Destructive(run.Plan) }

// fates sorts what a run destroys. It stays after Allow destroy, since someone else may press Approve.
func fates(v pipeline.View) []summary.Fate {
	switch v.Run.State {
	case policy.Waiting:
		return []summary.Fate{
			{Title: "🛑 Protected by destroy.never", Changes: v.Verdict.Forbidden},
			{Title: "⛔ Blocked", Changes: v.Verdict.Blocked},
			{Title: "🔥 Allowed to be destroyed", Changes: v.Verdict.Allowed},
			{Title: "🔥 Allowed by destroy.allow", Changes: v.Verdict.Preallowed},
		}
	case policy.Applied:
		return []summary.Fate{{Title: "🔥 Destroyed", Changes: destructive(v.Run)}}
	case policy.Approved, policy.Applying:
		return []summary.Fate{{Title: "🔥 To destroy", Changes: destructive(v.Run)}}
	default:
		return []summary.Fate{{Title: "🔥 The plan was to destroy", Changes: destructive(v.Run)}}
	}
}

func drawDestroys(p *page, v card) {
	for _, fate := range fates(v.View) {
		if len(fate.Changes) == 0 {
			continue
		}
		p.paragraph()
		p.line(bold(fmt.Sprintf("%s: %d", fate.Title, len(fate.Changes))))
		graveList(p, summary.Destroys(v.Run.Plan, fate.Changes))
		if v.Run.State == policy.Waiting {
			drawMovedBlocks(p, fate.Changes)
		}
	}
}

// drawMovedBlocks never cuts a block, since people copy it.
func drawMovedBlocks(p *page, changes []policy.Change) {
	blocks := summary.MovedBlocks(changes)
	shown := slices.Clone(blocks[:min(len(blocks), p.most, 3)])
	shown = slices.DeleteFunc(shown, func(block string) bool { return len(block) > lineLimit })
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

// riskWords names as many of a run's risks as fit in a confirmation, and counts the rest.
func riskWords(run *policy.Run) string {
	const tail = len("\nAnd 10000 more, on the card.")
	rows := summary.Risks(run.Plan)
	var lines []string
	for i, row := range rows {
		next := clip(printable(row.String(), ' ')+".", confirmLimit-tail)
		if len(strings.Join(append(lines, next), "\n")) > confirmLimit-tail {
			lines = append(lines, fmt.Sprintf("And %d more, on the card.", len(rows)-i))
			break
		}
		lines = append(lines, next)
	}
	return strings.Join(lines, "\n")
}

// confirmRisks is the question that Slack asks before it sends an Approve. It is nil for a run with no risk.
func confirmRisks(run *policy.Run) *slack.ConfirmationBlockObject {
	words := riskWords(run)
	if words == "" {
		return nil
	}
	title := clip("Approve "+count(riskCount(run), "risk")+" in "+run.Env+"?", 100)
	return slack.NewConfirmationBlockObject(label(title), label(words), label("Approve"), label("Back")).WithStyle(slack.StyleDanger)
}
