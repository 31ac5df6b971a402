package view

import (
	"cmp"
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
