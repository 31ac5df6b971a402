package view

import (
	"cmp"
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
		p.line(bold("Ansible  "), plain(prediction(v.Run)))
		taskList(p, preview.Changed, inThread, predictedChange)
	}
	if blind := policy.FoldTasks(preview.Blind); len(blind) > 0 {
		title := "👁 Not previewed: " + count(len(blind), "task")
		if fresh := len(slices.DeleteFunc(slices.Clone(blind), func(t policy.Task) bool { return !t.New })); fresh > 0 {
			title += fmt.Sprintf(", %d new", fresh)
		}
		p.paragraph()
		p.line(bold(title))
		taskList(p, blind, inThread, blindSpot)
	}
	drawUnreached(p, preview)
}

// drawUnreached does not depend on the hold, so that Waive cannot erase it.
func drawUnreached(p *page, preview *policy.Preview) {
	unreached := policy.FoldTasks(preview.Unreached)
	if len(unreached) == 0 {
		return
	}
	p.paragraph()
	p.line(bold(fmt.Sprintf("⚠️ Never reached: %s on %s", count(len(unreached), "task"), count(len(hostsOf(unreached)), "host"))))
	if len(preview.Failed) > 0 {
		p.line(slices.Concat([]span{plain("The preview stopped at ")}, taskOnHosts(preview.Failed[0]), []span{plain(". The real run may go on to:")})...)
	}
	taskList(p, unreached, inThread, taskOnHosts)
}

// taskList shows each task once. The risky ones come first, and give way last, as a plan's risks do.
func taskList(p *page, tasks []policy.Task, where string, item func(policy.Task) []span) {
	tasks = policy.FoldTasks(tasks)
	risky := slices.DeleteFunc(slices.Clone(tasks), func(t policy.Task) bool { return t.Risk == "" })
	others := slices.DeleteFunc(tasks, func(t policy.Task) bool { return t.Risk != "" })
	most := max(p.most, min(len(risky), p.grave))
	listUpTo(p, most, slices.Concat(risky, others), where, func(t policy.Task) []span {
		if t.Risk == "" {
			return item(t)
		}
		return slices.Concat([]span{plain("⚠️ ")}, item(t), []span{bold(" " + string(t.Risk))})
	})
}

func hostsOf(tasks []policy.Task) (hosts []string) {
	for _, task := range tasks {
		hosts = append(hosts, task.Hosts...)
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// drawReallyChanged leads an ended card, since what the preview missed is its news.
func drawReallyChanged(p *page, v card) {
	actual := v.Run.Result.ActualChanges
	if actual == nil {
		return
	}
	p.paragraph()
	p.line(bold("Ansible really changed  "), plain(tally(actual)))
	taskList(p, actual.NotShown, inThread, func(t policy.Task) []span { return append([]span{bold("not shown ")}, taskOnHosts(t)...) })
	if len(actual.NotShown) > 0 && v.Run.Plan != nil && v.Run.Plan.Counts().Add > 0 {
		p.line(plain("The preview may have missed that because Terraform created or replaced things after it."))
	}
}

func prediction(run *policy.Run) string {
	preview := run.Preview
	tasks := len(policy.FoldTasks(preview.Changed))
	changed := count(len(hostsOf(preview.Changed)), "host")
	if preview.Problem != "" {
		changed += ", as far as the preview got"
	}
	switch {
	case tasks == 1:
		return "1 task changes " + changed
	case tasks > 1:
		return fmt.Sprintf("%d tasks change %s", tasks, changed)
	case preview.Problem != "":
		return "the preview did not finish"
	case len(run.Acted.Preview) > 0:
		return "no further change predicted on " + count(len(preview.Hosts), "host")
	default:
		return "no change predicted on " + count(len(preview.Hosts), "host")
	}
}

func taskOnHosts(t policy.Task) []span {
	return append([]span{name(t.Name), name(" (" + summary.Few(t.Hosts, 3) + ")")}, loopItems(t)...)
}

// loopItems names more of a risky task's items, since one more name among them may be the whole point.
func loopItems(t policy.Task) []span {
	labels := each(t.Labels(), func(label string) string { return clip(label, 60) })
	switch {
	case len(labels) == 0:
		return nil
	case t.Risk != "":
		return []span{plain(": " + summary.Few(labels, 8))}
	default:
		return []span{plain(": " + summary.Few(labels, 3))}
	}
}

func predictedChange(t policy.Task) []span {
	if t.Concealed != "" {
		return append(taskOnHosts(t), plain(" hidden by changed_when"))
	}
	return taskOnHosts(t)
}

func blindSpot(t policy.Task) []span {
	line := []span{name(t.Name), name(" (" + whereIs(t) + ")")}
	if len(t.For) > 0 {
		line = append(line, name(" on "+summary.Few(t.Hosts, 3)))
	}
	line = append(line, loopItems(t)...)
	switch {
	case t.NewInputs:
		line = append(line, plain(" uses a variable or file that changed"))
	case t.Key == "" && t.Why != "": // remembered, and not found by check mode
		line = append(line, plain(" "+t.Why))
	case strings.HasPrefix(t.Why, policy.FailedInPreview):
		line = append(line, name(" "+t.Why))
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
			parts = append(parts, count(len(policy.FoldTasks(group.tasks)), "task")+group.words)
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
	return summary.Few(each(preview.Dropped, func(t policy.Task) string { return clip(strings.TrimSpace(t.Name), 80) }), 3)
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
			taskList(p, group.tasks, " in the log", taskOnHosts)
		}
	}
}
