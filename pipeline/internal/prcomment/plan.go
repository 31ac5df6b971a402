package prcomment

import (
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// rowDetails is how many lines a row may have below its own.
const rowDetails = 8

func (l *listing) plan(plan *policy.Plan, rules policy.DestroyRules) {
	l.line("Terraform: %s", plan.Totals())
	risks := summary.Risks(plan)
	l.rows("RISKS", len(risks), risks, l.grave())
	judged := map[policy.DestroyVerdict][]policy.Change{}
	for _, c := range plan.Changes {
		judged[rules.Judge(c)] = append(judged[rules.Judge(c)], c)
	}
	for _, group := range []struct {
		title   string
		changes []policy.Change
	}{
		{"Would be stopped by destroy.never", judged[policy.Forbidden]},
		{"Would be blocked until someone allows the destroy", judged[policy.Blocked]},
		{"Would be destroyed, as destroy.allow permits", judged[policy.Preallowed]},
	} {
		l.rows(group.title, len(group.changes), summary.Destroys(plan, group.changes), l.grave())
	}
	if blocks := summary.MovedBlocks(plan.Changes); len(blocks) > 0 {
		l.line("%s", summary.RenameAdvice)
		l.quote(strings.Join(blocks, "\n"))
	}
	l.rows("Provisioners, of which the plan says nothing", len(plan.Provisioners), summary.Provisioners(plan), l.most)
	l.rows("Failing check blocks", len(plan.FailedChecks), summary.FailedChecks(plan), l.most)
	l.rows("Would go ahead once approved", len(judged[policy.Harmless])+len(plan.Invocations), summary.Others(plan), l.most)
	l.rows("Not reset by the provider", len(plan.Kept), summary.Kept(plan), l.most)
}

// grave is the length of a list of risks or destroys, which give way after the others.
func (l *listing) grave() int { return min(8*l.most, commentItems) }

func (l *listing) rows(title string, total int, rows []summary.Row, most int) {
	if len(rows) > 0 {
		l.line("%s: %d", title, total)
	}
	for _, row := range rows[:min(len(rows), most)] {
		l.line("  %s", row)
		if row.Loss != "" {
			l.line("      %s", row.Loss)
		}
		for _, text := range row.Details[:min(len(row.Details), rowDetails)] {
			l.line("      %s", text)
		}
		if rest := len(row.Details) - rowDetails; rest > 0 {
			l.line("      … and %d more", rest)
		}
	}
	l.more(len(rows) - most)
}
