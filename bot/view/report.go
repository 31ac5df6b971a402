package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const (
	reportItems = 10
	inStatus    = ": plangate status --json has them all"
)

func reportHeadline(r *policy.Report) string {
	if acted := r.Acted(); len(acted) > 0 {
		return conditionWords(r) + " · the check itself " + madeChanges(acted)
	}
	return conditionWords(r)
}

func conditionWords(r *policy.Report) string {
	switch {
	case r.Condition == policy.Drifted && r.Previous == policy.Drifted:
		return r.Env + " · drift changed · " + count(len(r.Differences), "difference")
	case r.Condition == policy.Drifted:
		return r.Env + " · drift · " + count(len(r.Differences), "difference")
	case r.Condition == policy.CheckFailed:
		return r.Env + " · drift check failed"
	case r.Condition == policy.Unfinished:
		return r.Env + " · part-applied"
	case r.Previous == policy.CheckFailed:
		return r.Env + " · drift check works again · no drift found"
	case r.Previous == policy.Unfinished:
		return r.Env + " · no longer part-applied · no drift found"
	case len(r.Overwritten) > 0:
		return r.Env + " · no drift now · an earlier check overwrote it"
	default:
		return r.Env + " · drift cleared"
	}
}

// openings lead up to the settled commit.
var openings = map[policy.Condition]string{
	policy.Clean:       "What could be checked matches the settled commit, ",
	policy.Drifted:     "What is deployed differs from the settled commit, ",
	policy.CheckFailed: "What is deployed could not be fully compared with the settled commit, ",
	policy.Unfinished:  "An apply stopped part of the way. The settled commit is still ",
}

// Report draws what a drift check found.
func Report(r *policy.Report, status pipeline.Status) Message {
	metadata := &slack.SlackMetadata{
		EventType: "plangate_drift", EventPayload: map[string]any{"report": r.ID, "env": r.Env, "condition": r.Condition},
	}
	return Message{Text: reportHeadline(r), Metadata: metadata, Blocks: fit(reportItems, func(p *page) {
		holdBackRepair(p, r, status)
		p.header(reportHeadline(r))
		if status.Gate.Env.Drift.Report != r.ID {
			p.line(bold("Out of date: there is a newer report."))
		}
		opening := openings[r.Condition]
		if r.Condition == policy.Drifted && len(r.Standing()) == 0 {
			opening = "Until this check, what is deployed differed from the settled commit, "
		}
		p.line(plain(opening), code(policy.Short(r.Commit)), plain("."))
		drawOverwritten(p, r)
		if f := r.Failure; f != nil {
			title := fmt.Sprintf("❌ Not known to be clean (%s). ", f.Layer)
			if f.ByDesign {
				title = "🛑 Not checked for drift. "
			}
			p.line(bold(title), plain(f.Summary))
			p.quote(f.Detail, 800)
			p.line(bold("Next: "), plain(f.Next))
		}
		drawDifferences(p, r)
		drawNotChecked(p, r, status.Gate.Env)
		drawUnapplied(p, r.Unapplied, r.CheckedAt)
		p.drawHeldBack(false)
		checked := "checked " + when(r.CheckedAt)
		if r.Checks > 1 {
			checked += fmt.Sprintf(" · the same in %d checks", r.Checks)
		}
		p.small(checked)
	})}
}

func drawOverwritten(p *page, r *policy.Report) {
	if acted := r.Acted(); len(acted) > 0 {
		p.paragraph()
		p.line(bold(actsTitle(acted) + " by the check itself"))
		rowList(p, summary.Acts(acted), inStatus)
		p.line(plain("With check_mode: false a task runs for real, so the check overwrote whatever differed, and left Reconcile nothing to do there. " +
			"If it is a command that only reads, give it changed_when: false."))
		p.paragraph()
	}
	if len(r.Overwritten) > 0 {
		p.paragraph()
		p.line(bold("⚡ Overwritten by an earlier check, with no approval"))
		rowList(p, summary.Acts(r.Overwritten), inStatus)
		p.paragraph()
	}
}

func drawUnapplied(p *page, unapplied []policy.PendingCommit, now time.Time) {
	if len(unapplied) == 0 {
		return
	}
	p.paragraph()
	p.line(bold("Unapplied: "+count(len(unapplied), "commit")), plain(" on the branch. That is not drift, and no repair of drift applies it."))
	list(p, unapplied, "", func(c policy.PendingCommit) []span {
		return []span{code(policy.Short(c.SHA)), name(" " + c.Subject), plain(", for " + age(now.Sub(c.Time)))}
	})
}

// holdBackRepair keeps the report's button on a phone's first screen.
func holdBackRepair(p *page, r *policy.Report, status pipeline.Status) {
	gate := status.Gate
	last := status.Last
	var words []span
	var buttons *slack.ActionBlock
	switch {
	case r.Condition == policy.Unfinished:
		if gate.Env.Drift.Report != r.ID || last == nil || !slices.Contains(gate.Actions(last), policy.PlanAgain) || last.State.Open() {
			return
		}
		buttons = slack.NewActionBlock("plan", runButton(policy.PlanAgain, last))
	case gate.Reconcilable(r) == nil:
		if r.WhyNotAuto != "" {
			words = []span{plain("Not repaired by itself, because " + r.WhyNotAuto + "."), lineBreak()}
		} else if gate.Rules.Drift.Reconcile == policy.ReconcileAuto && r.Condition == policy.Drifted {
			words = []span{plain("A repair has started by itself."), lineBreak()}
		}
		words = append(words, plain("Reconcile plans the way back to that commit, on a card of its own."))
		buttons = slack.NewActionBlock("reconcile", reconcileButton(r))
	default:
		return
	}
	p.keepOnFirstScreen(heightOf(words), func(p *page, moreBelow bool) {
		p.paragraph()
		p.line(words...)
		p.block(buttons)
		if moreBelow {
			p.small("↓ The report goes on.")
		}
	})
}

// Reminder is the day's word on a report that still stands, whose address is original.
func Reminder(r *policy.Report, original string) Message {
	headline := r.Env + " · reminder"
	return Message{Text: headline, Blocks: fit(reportItems, func(p *page) {
		line := []span{bold(headline + " ")}
		switch r.Condition {
		case policy.Drifted:
			standing := r.Standing()
			if len(standing) == 0 {
				line = append(line, plainf("· its last drift check itself %s. ", madeChanges(r.Acted())))
				break
			}
			oldest := slices.MinFunc(standing, func(a, b policy.Difference) int { return a.Since.Compare(b.Since) })
			line = append(line, plainf("· still %s, the oldest for %s. ", count(len(standing), "difference"), age(r.CreatedAt.Sub(oldest.Since))))
		case policy.CheckFailed:
			line = append(line, plain("· its drift check still fails. "))
		case policy.Unfinished:
			line = append(line, plain("· it is still part-applied. "))
		case policy.Clean:
			line = append(line, plain("· the branch is ahead of what is applied. "))
		}
		if original != "" {
			line = append(line, link(original, "See the report"))
		}
		p.line(line...)
		drawUnapplied(p, r.Unapplied, r.CreatedAt)
	})}
}

func age(d time.Duration) string {
	switch {
	case d >= 24*time.Hour:
		return count(int(d.Hours()/24), "day")
	case d >= time.Hour:
		return count(int(d.Hours()), "hour")
	default:
		return "under an hour"
	}
}
