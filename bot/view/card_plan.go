package view

import (
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

func drawPlan(p *page, v card) {
	plan := v.Run.Plan
	if plan == nil {
		return
	}
	p.paragraph()
	p.line(bold("Terraform  "), plain(plan.Totals()))
	list(p, summary.Others(plan), inThread, rowSpans)
	if len(plan.Outputs) > 0 {
		names := each(plan.Outputs, func(o policy.OutputChange) string { return o.Name })
		p.line(name("Outputs that change: " + summary.Few(names, 3)))
	}
	if v.Run.DriftReport != 0 && v.Run.Repair == "" {
		p.line(plain("What undoes drift is not the work of these commits. "), link(v.report, "See the drift report."))
	}
	drawKept(p, v)
}

func drawKept(p *page, v card) {
	if plan := v.Run.Plan; plan != nil {
		drawRows(p, "📌 Not reset by the provider", summary.Kept(plan))
	}
}

// drawProvisioners shows Terraform's blind spots.
func drawProvisioners(p *page, v card) {
	if plan := v.Run.Plan; plan != nil {
		drawRows(p, "👁 Not in the plan: "+count(len(plan.Provisioners), "provisioner"), summary.Provisioners(plan))
	}
}

func drawFailedChecks(p *page, v card) {
	if plan := v.Run.Plan; plan != nil {
		drawRows(p, "⚠️ Failing: "+count(len(plan.FailedChecks), "check block"), summary.FailedChecks(plan))
	}
}

type addressGroup struct {
	title     string
	addresses []string
}

// completionGroups say how far Terraform got.
func completionGroups(done policy.Completion) []addressGroup {
	return []addressGroup{{"Destroyed, and not created again", done.Destroyed}, {"Finished", done.Finished}, {"Not finished", done.Unfinished}}
}

func drawCompletion(p *page, done policy.Completion) {
	for _, group := range completionGroups(done) {
		if len(group.addresses) > 0 {
			p.line(bold(group.title+": "), plain(summary.Few(group.addresses, max(p.most, 1))))
		}
	}
}
