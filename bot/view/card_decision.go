package view

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// holdBackDecision keeps who is needed, and the buttons, on a phone's first screen.
func holdBackDecision(p *page, v card) {
	lines := [][]span{needs(v.View), nextStep(v.View), unappliedWords(v.View)}
	buttons := runButtons(v.View)
	height := len(buttons) / 2
	for _, line := range lines {
		if line != nil {
			height += heightOf(line)
		}
	}
	p.keepOnFirstScreen(height, func(p *page, moreBelow bool) {
		p.paragraph()
		for _, line := range lines {
			p.line(line...)
		}
		if len(buttons) == 0 {
			return
		}
		// The id changes with the state, so that Slack does not carry a pressed button over to the edit.
		p.block(slack.NewActionBlock(fmt.Sprintf("run-%d-%s", v.Run.ID, v.Run.State), buttons...))
		if moreBelow && v.Run.State.Open() {
			p.small("↓ The card goes on." + totals(v.View))
		}
	})
}

func drawDecision(p *page, _ card) { p.drawHeldBack(false) }

// totals says how much there is to read.
func totals(v pipeline.View) string {
	run := v.Run
	var parts []string
	if plan := run.Plan; plan != nil {
		n := plan.Counts()
		parts = append(parts, fmt.Sprintf(" Terraform: %d to add, %d to change, %d to destroy.", n.Add, n.Change, n.Destroy))
		if len(plan.Provisioners) > 0 {
			parts = append(parts, " It runs "+count(len(plan.Provisioners), "provisioner")+".")
		}
		if len(plan.FailedChecks) > 0 {
			parts = append(parts, " ⚠️ Failing: "+count(len(plan.FailedChecks), "check block")+".")
		}
	}
	if preview := run.Preview; preview != nil && preview.Absent {
		parts = append(parts, " The whole playbook runs, with no preview.")
	} else if preview != nil {
		parts = append(parts, fmt.Sprintf(" Ansible: %s to change, %d not previewed.",
			count(summary.CountTasks(preview.Changed), "task"), summary.CountTasks(preview.Blind)))
	}
	if n := len(warnings(v)); n > 0 {
		parts = append(parts, " ⚠️ "+count(n, "warning")+".")
	}
	return strings.Join(parts, "")
}

func unappliedWords(v pipeline.View) []span {
	if !leavesUnapplied(v.Gate, v.Run) {
		return nil
	}
	return []span{plain("The branch is ahead of what is applied, and no run is open for that.")}
}

// Mentions reports whether the card mentions those who are called.
func Mentions(v pipeline.View) bool { return len(v.Verdict.Called(v.Run)) > 0 }

// needs mentions those who are called.
func needs(v pipeline.View) []span {
	people := v.Verdict.Called(v.Run)
	var line []span
	switch {
	case len(people) == 0:
		return nil
	case v.Run.State == policy.Held:
		line = []span{bold("Needs Accept:")}
	case v.Verdict.PartlyLifted != "":
		action := v.Verdict.PartlyLifted
		by := summary.Few(deciders(v.Verdict.Counted, action), 3)
		line = []span{plainf("%s %s, but wrote part of this run. ", by, deeds[action]), bold("Still needs " + labels[action] + " from one of:")}
	case len(v.Verdict.Destroyers) > 0:
		line = append([]span{bold("Needs Allow destroy:")}, mentions(v.Verdict.Destroyers)...)
		if v.Verdict.Missing == 0 {
			return line
		}
		people = v.Verdict.NeededFrom
		line = append(line, lineBreak(), bold("Then "+count(v.Verdict.Missing, "approval")+":"))
	case len(v.Verdict.Unknown) > 0 && v.Verdict.Missing > 0:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ", after Identify:")}
	case v.Verdict.Missing == 0:
		line = []span{bold("Applies once the hold is lifted by:")}
	case len(v.Verdict.Blocked) > 0:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ", after Allow destroy:")}
	case len(v.Verdict.Waivable()) > 0:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ", after Waive:")}
	default:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ":")}
	}
	if v.InMerge { // a mention would notify them once for each environment
		line = append(line, plain(" "+summary.Few(each(people, func(p policy.Person) string { return p.Name }), mostNames)))
	} else {
		line = append(line, mentions(people)...)
	}
	if v.Verdict.AuthorsAmongNeeded && v.Run.State == policy.Waiting {
		line = append(line, lineBreak(), plain("Nobody can approve their own commits. If you wrote part of this, someone else has to approve too."))
	}
	return line
}

func mentions(people []policy.Person) []span {
	const most = 40
	var line []span
	for _, person := range people[:min(len(people), most)] {
		line = append(line, plain(" "), mention(person.Slack))
	}
	if len(people) > most {
		line = append(line, plainf(" and %d more", len(people)-most))
	}
	return line
}
