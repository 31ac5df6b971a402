package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

func drawPreview(p *page, v card) {
	preview := v.Run.Preview
	if preview == nil {
		return
	}
	p.paragraph()
	if preview.Absent {
		p.line(bold("👁 Not previewed: the whole playbook"))
		p.line(plain("Its hosts or outputs do not exist until this plan is applied. It runs in full afterwards."))
	} else {
		drawTasks(p, v, summary.Tasks(preview.Changed), bold("Ansible  "), plain(subjectOf(v.View).Prediction()))
	}
	if blind := policy.FoldTasks(preview.Blind); len(blind) > 0 {
		title := "👁 Not previewed: " + count(len(blind), "task")
		if fresh := len(slices.DeleteFunc(slices.Clone(blind), func(t policy.Task) bool { return !t.New })); fresh > 0 {
			title += fmt.Sprintf(", %d new", fresh)
		}
		p.paragraph()
		drawTasks(p, v, summary.BlindSpots(blind), bold(title))
	}
	drawUnreached(p, preview)
}

// drawTasks does not repeat the rows that lead the card.
func drawTasks(p *page, v card, rows []summary.Row, title ...span) {
	leading := leadingTasks(p, v.Run)
	rest := slices.DeleteFunc(slices.Clone(rows), func(row summary.Row) bool {
		return row.Grave && slices.ContainsFunc(leading, func(led summary.Row) bool {
			return strings.HasPrefix(led.String(), row.String())
		})
	})
	if above := len(rows) - len(rest); above > 0 {
		title = append(title, plainf(" (%d listed above)", above))
	}
	p.line(title...)
	rowList(p, rest, inThread)
}

// drawUnreached does not depend on the hold, so that Waive cannot erase it.
func drawUnreached(p *page, preview *policy.Preview) {
	unreached := policy.FoldTasks(preview.Unreached)
	if len(unreached) == 0 {
		return
	}
	p.paragraph()
	p.line(bold(fmt.Sprintf("⚠️ Never reached: %s on %s", count(len(unreached), "task"), count(len(summary.HostsOf(unreached)), "host"))))
	if len(preview.Failed) > 0 {
		failed := preview.Failed[0]
		p.line(plain("The preview stopped at "), name(failed.Name), name(" ("+summary.Few(failed.Hosts, 3)+")"), plain(". The real run may go on to:"))
	}
	rowList(p, summary.Tasks(unreached), inThread)
}

// drawReallyChanged leads an ended card, since what the preview missed is its news.
func drawReallyChanged(p *page, v card) {
	actual := v.Run.Result.ActualChanges
	if actual == nil {
		return
	}
	p.paragraph()
	p.line(bold("Ansible really changed  "), plain(tally(actual)))
	rowList(p, summary.Titled("not shown ", summary.Tasks(actual.NotShown)), inThread)
	if len(actual.NotShown) > 0 && v.Run.Plan != nil && v.Run.Plan.Counts().Add > 0 {
		p.line(plain("The preview may have missed that because Terraform created or replaced things after it."))
	}
}

// tally counts the tasks that changed something, by what the approver had been told of them.
func tally(a *policy.ActualChanges) string {
	var parts []string
	for _, group := range []struct {
		tasks []policy.Task
		words string
	}{
		{a.NotShown, " that the card had not shown"},
		{a.Predicted, " as predicted"},
		{a.Announced, " that could not be previewed"},
	} {
		if len(group.tasks) > 0 {
			parts = append(parts, count(summary.CountTasks(group.tasks), "task")+group.words)
		}
	}
	if len(parts) == 0 {
		return "nothing"
	}
	if len(a.NotShown) == 0 {
		parts = append(parts, "and nothing else")
	}
	return strings.Join(parts, ", ")
}

// drawDropped is there because a rollback is not symmetric: Terraform removes what is dropped, and Ansible does not.
func drawDropped(p *page, v card) {
	preview := v.Run.Preview
	if preview == nil || len(preview.Dropped) == 0 {
		return
	}
	p.paragraph()
	p.line(bold("🗑 Dropped from the playbook: " + count(len(preview.Dropped), "task")))
	rowList(p, summary.Dropped(preview.Dropped), inThread)
	p.line(plain("What they put on the hosts stays there."))
}

func droppedNames(preview *policy.Preview) string {
	return summary.Few(each(preview.Dropped, func(t policy.Task) string { return clip(strings.TrimSpace(t.Name), 80) }), 3)
}

// drawActualChanges sets what Ansible really changed against what the approver was told.
func drawActualChanges(p *page, actual *policy.ActualChanges) {
	if actual == nil {
		return
	}
	p.paragraph()
	p.line(plain("Ansible really changed: " + tally(actual) + "."))
	for _, section := range actualChanges(actual) {
		if len(section.Rows) > 0 {
			p.line(bold(section.Title))
			rowList(p, section.Rows, " in the log")
		}
	}
}

func actualChanges(actual *policy.ActualChanges) []summary.Section {
	return []summary.Section{
		summary.List("⚠️ Not shown on the card", summary.Tasks(actual.NotShown)),
		summary.List("Named on the card as not previewed", summary.Tasks(actual.Announced)),
		summary.List("Predicted", summary.Tasks(actual.Predicted)),
	}
}
