package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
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
		p.line(bold("Ansible  "), plain(prediction(v.Run)))
		list(p, preview.Changed, inThread, predictedChange)
	}
	if len(preview.Blind) > 0 {
		title := "👁 Not previewed: " + count(len(preview.Blind), "task")
		if fresh := len(slices.DeleteFunc(slices.Clone(preview.Blind), func(t policy.Task) bool { return !t.New })); fresh > 0 {
			title += fmt.Sprintf(", %d new", fresh)
		}
		p.paragraph()
		p.line(bold(title))
		list(p, preview.Blind, inThread, blindSpot)
	}
}

// drawReallyChanged leads an ended card, since what the preview missed is its news.
func drawReallyChanged(p *page, v card) {
	actual := v.Run.Result.ActualChanges
	if actual == nil {
		return
	}
	p.paragraph()
	p.line(bold("Ansible really changed  "), plain(tally(actual)))
	list(p, actual.NotShown, inThread, func(t policy.Task) []span { return append([]span{bold("not shown ")}, taskOnHosts(t)...) })
	if len(actual.NotShown) > 0 && v.Run.Plan != nil && v.Run.Plan.Counts().Add > 0 {
		p.line(plain("The preview may have missed that because Terraform created or replaced things after it."))
	}
}

func prediction(run *policy.Run) string {
	preview := run.Preview
	var hosts []string
	for _, task := range preview.Changed {
		hosts = append(hosts, task.Hosts...)
	}
	changed := count(len(slices.Compact(slices.Sorted(slices.Values(hosts)))), "host")
	switch {
	case len(preview.Changed) == 1:
		return "1 task changes " + changed
	case len(preview.Changed) > 1:
		return fmt.Sprintf("%d tasks change %s", len(preview.Changed), changed)
	case preview.Problem != "":
		return "the preview did not finish"
	case len(run.Acted.Preview) > 0:
		return "no further change predicted on " + count(len(preview.Hosts), "host")
	default:
		return "no change predicted on " + count(len(preview.Hosts), "host")
	}
}

func taskOnHosts(t policy.Task) []span {
	return []span{name(t.Name), name(" (" + few(t.Hosts, 3) + ")")}
}

func predictedChange(t policy.Task) []span {
	if t.Concealed != "" {
		return append(taskOnHosts(t), plain(" hidden by changed_when"))
	}
	return taskOnHosts(t)
}

func blindSpot(t policy.Task) []span {
	line := []span{name(t.Name), name(" (" + whereIs(t) + ")")}
	if t.Key == "" && t.Why != "" { // remembered, and not found by check mode
		line = append(line, plain(" "+t.Why))
	}
	if t.New {
		return append([]span{bold("NEW ")}, line...)
	}
	return line
}

func whereIs(t policy.Task) string {
	module := t.Module[strings.LastIndex(t.Module, ".")+1:]
	return fmt.Sprintf("%s, %s:%d", cmp.Or(module, "play"), t.File, t.Line)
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
			parts = append(parts, count(len(group.tasks), "task")+group.words)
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
	list(p, preview.Dropped, inThread, func(t policy.Task) []span { return []span{name(t.Name), name(" (" + t.File + ")")} })
	p.line(plain("What they put on the hosts stays there."))
}

func droppedNames(preview *policy.Preview) string {
	return few(each(preview.Dropped, func(t policy.Task) string { return clip(strings.TrimSpace(t.Name), 80) }), 3)
}

// drawActualChanges sets what Ansible really changed against what the approver was told.
func drawActualChanges(p *page, actual *policy.ActualChanges) {
	if actual == nil {
		return
	}
	p.paragraph()
	p.line(plain("Ansible really changed: " + tally(actual) + "."))
	for _, group := range []struct {
		title string
		tasks []policy.Task
	}{
		{"⚠️ Not shown on the card", actual.NotShown},
		{"Named on the card as not previewed", actual.Announced},
		{"Predicted", actual.Predicted},
	} {
		if len(group.tasks) > 0 {
			p.line(bold(group.title))
			list(p, group.tasks, " in the log", taskOnHosts)
		}
	}
}
