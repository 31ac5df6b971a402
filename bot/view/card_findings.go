package view

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// drawnElsewhere are the obstacles that have a section of their own.
var drawnElsewhere = []policy.Topic{policy.TopicNever, policy.TopicDestroy, policy.TopicGuardrail}

// drawObstacles shows the stops and holds of a run that people still have to decide on.
func drawObstacles(p *page, v card) {
	if v.Run.State != policy.Held && v.Run.State != policy.Waiting {
		return
	}
	for _, f := range v.Verdict.Findings {
		if f.Level == policy.Warning || slices.Contains(drawnElsewhere, f.Topic) || toldByItself(v.View, f) {
			continue
		}
		p.paragraph()
		switch f.Topic {
		case policy.TopicProvenance:
			for _, hold := range v.Verdict.Holds {
				drawHold(p, hold)
			}
			p.line(plain("None of this code has run. Accept lets it be planned; approval comes after."))
		case policy.TopicAfter, policy.TopicVerification, policy.TopicSoak:
			p.line(bold("⏳ "+f.Text+" "), link(v.links[f.Run], fmt.Sprintf("See run %d.", f.Run)))
		case policy.TopicCheckAwaited:
			p.line(bold("⏳ "), plain(f.Text))
		case policy.TopicFreeze:
			p.line(bold("🧊 " + f.Text))
		default:
			title := "✋ Held: "
			if f.Level == policy.Stop {
				title = "🛑 Stopped: "
			}
			p.line(bold(title), plain(f.Text))
			p.quote(f.Detail, 100*(p.most+1))
		}
	}
}

// drawWaived keeps a hold's reason on the card, since someone else may press Approve.
func drawWaived(p *page, v card) {
	if !v.Run.State.Open() {
		return
	}
	p.paragraph()
	for _, f := range v.Verdict.Waived[:min(len(v.Verdict.Waived), p.most+1)] {
		p.line(bold("⚠️ Waived: "), plain(f.Text))
	}
}

func drawHold(p *page, hold policy.CommitHold) {
	if len(hold.Code) > 0 {
		p.line(bold("✋ " + hold.Title))
		drawHeldCode(p, hold.Code, 8)
		return
	}
	p.line(bold("✋ " + hold.Title + ": " + count(len(hold.Commits), "commit")))
	list(p, hold.Commits, inThread, heldCommit)
}

func heldCommit(c policy.Commit) []span {
	return []span{link(c.URL, policy.Short(c.SHA)), name(" " + c.Why)}
}

func warnings(v pipeline.View) []policy.Finding {
	return slices.DeleteFunc(slices.Clone(v.Verdict.Findings), func(f policy.Finding) bool { return f.Level != policy.Warning })
}

func drawWarnings(p *page, v card) {
	if v.Run.State == policy.Applied { // they were for the approver, and are in the thread's preview
		return
	}
	warnings := warnings(v.View)
	p.paragraph()
	shown := min(len(warnings), p.most+1)
	for _, f := range warnings[:shown] {
		p.line(plain("⚠️ " + f.Text))
	}
	if len(warnings) > shown {
		p.line(plainf("⚠️ … and %d more%s", len(warnings)-shown, inThread))
	}
}

// drawFailure names the layer, says whether it was by design and how far it got, and quotes the error.
func drawFailure(p *page, run *policy.Run, quoted int) {
	f := run.Result.Failure
	if f == nil {
		return
	}
	title := fmt.Sprintf("❌ Something broke (%s). ", f.Layer)
	if run.TooEarly() {
		title = "⏳ It waits its turn. "
	} else if f.ByDesign {
		title = fmt.Sprintf("🛑 Stopped by design (%s). ", f.Layer)
	}
	p.paragraph()
	p.line(bold(title), plain(f.Summary))
	p.line(plain(extents(run)))
	drawCompletion(p, run.Result.Completion)
	p.quote(f.Detail, quoted)
}

// extents says what was and was not applied.
func extents(run *policy.Run) string {
	result := run.Result
	if result.Terraform == "" && result.Ansible == "" {
		return nothingApplied(run) + "."
	}
	if run.Request.Kind == policy.AskUnlock {
		return unlockExtent(run)
	}
	words := map[policy.Extent]string{"": "did not run", policy.Partly: "may be partly applied", policy.Fully: "was applied in full"}
	playbook := words[result.Ansible]
	if result.Ansible == policy.Fully && len(result.Behind) > 0 {
		playbook = "was applied without " + summary.Few(result.Behind, hostsNamed)
	}
	switch {
	case !run.Scope.Ansible:
		return fmt.Sprintf("The plan %s.", words[result.Terraform])
	case !run.Scope.Terraform:
		return fmt.Sprintf("The playbook %s.", playbook)
	default:
		return fmt.Sprintf("Terraform %s. Ansible %s.", words[result.Terraform], playbook)
	}
}
