package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// byRisk is the order in which changes are listed, so that a long plan hides only the mildest.
var byRisk = []policy.Kind{policy.Unknown, policy.Delete, policy.Replace, policy.Forget, policy.Update, policy.Import, policy.Move, policy.Create}

func drawPlan(p *page, v card) {
	plan := v.Run.Plan
	if plan == nil {
		return
	}
	p.paragraph()
	p.line(bold("Terraform  "), plain(plan.Totals()))
	// Blocked changes are at the top of the card already.
	changes := slices.Clone(plan.Changes)
	if v.Run.State == policy.Waiting {
		above := map[string]bool{}
		for _, c := range slices.Concat(v.Verdict.Forbidden, v.Verdict.Blocked) {
			above[c.Key()] = true
		}
		changes = slices.DeleteFunc(changes, func(c policy.Change) bool { return above[c.Key()] })
	}
	slices.SortStableFunc(changes, func(a, b policy.Change) int {
		return cmp.Compare(slices.Index(byRisk, a.Kind()), slices.Index(byRisk, b.Kind()))
	})
	list(p, changes, inThread, changeLine)
	list(p, plan.Invocations, inThread, func(address string) []span { return []span{bold("invoke "), code(address)} })
	if len(plan.Outputs) > 0 {
		names := each(plan.Outputs, func(o policy.OutputChange) string { return o.Name })
		p.line(name("Outputs that change: " + few(names, 3)))
	}
}

func changeLine(c policy.Change) []span {
	verb := plain(string(c.Kind()) + " ")
	switch {
	case c.Kind() == policy.Unknown:
		verb = bold(strings.Join(c.Actions, "+") + " (unknown) ")
	case c.Destructive():
		verb = bold(string(c.Kind()) + " ")
	}
	line := []span{verb, code(c.Key())}
	switch {
	case len(c.ForcedBy) > 0:
		line = append(line, name(" forced by: "+few(c.ForcedBy, 3)))
	case c.Kind() == policy.Replace && c.Reason != "":
		line = append(line, name(" "+strings.ReplaceAll(strings.TrimPrefix(c.Reason, "replace_"), "_", " ")))
	case c.Kind() == policy.Update && len(c.Attributes) > 0:
		line = append(line, name(" ("+few(c.Attributes, 3)+")"))
	}
	if c.PreviousAddress != "" {
		line = append(line, plain(" was "), code(c.PreviousAddress))
	}
	return line
}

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
		words := prediction(v.Run)
		if v.Run.Plan != nil && v.Run.Plan.Counts().Add > 0 && preview.Problem == "" {
			words += ", before this plan"
		}
		p.line(bold("Ansible  "), plain(words))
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

func tally(a *policy.ActualChanges) string {
	return fmt.Sprintf("%d predicted, %d announced as blind, %d not shown", len(a.Predicted), len(a.Announced), len(a.NotShown))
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
