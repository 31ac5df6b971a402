package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const (
	inThread = " in the thread"
	// cardItems keeps a card to about one screen of a phone for each section.
	cardItems = 5
)

// card is all that a section may draw from.
type card struct {
	pipeline.View
	links  Links
	report string // the address of the run's drift report
}

// section draws one part of a card, or nothing if it has nothing to say.
type section func(*page, card)

// fullCard has the verdict first, the dangerous things next, then the rest.
// Who is needed, and the buttons, go where a phone's first screen ends, if that is before drawDecision.
var fullCard = []section{
	drawHeader,
	drawRequest,
	drawActed,
	drawBrokenGlass,
	drawCardFailure,
	drawVerification,
	drawAppointment,
	drawBehind,
	drawReallyChanged,
	drawRisks,
	drawDestroys,
	drawMoreRisks,
	drawRiskyTasks,
	drawObstacles,
	drawWaived,
	drawGuardrails,
	drawSource,
	drawProvisioners,
	drawFailedChecks,
	drawPlan,
	drawPreview,
	drawDropped,
	drawReview,
	drawWarnings,
	drawStanding,
	drawDecision,
	drawSandboxOff,
	drawFooter,
}

// These are for runs that ended with no apply and no failure.
var (
	unneededCard = []section{
		drawUnneeded,
		drawRequest,
		drawFailedChecks,
		drawKept,
		drawActed,
		drawBrokenGlass,
		drawDecision,
		drawSandboxOff,
	}
	abandonedCard = []section{
		drawSmallHeader,
		drawActed,
		drawSource,
		drawBrokenGlass,
		drawWhyAbandoned,
		drawLapsed,
		drawDecision,
		drawSandboxOff,
		drawFooter,
	}
)

// Card draws a run. report is the address of its drift report, if it has one.
func Card(v pipeline.View, links Links, report string) Message {
	run := v.Run
	sections := fullCard
	switch run.State {
	case policy.Unneeded:
		sections = unneededCard
	case policy.Superseded, policy.Discarded, policy.Expired:
		sections = abandonedCard
	case policy.Failed:
		if run.TooEarly() && run.ID == v.Gate.Env.LastRun {
			sections = tooEarlyCard
		} else if run.TooEarly() {
			sections = overtakenCard
		}
	default:
	}
	metadata := &slack.SlackMetadata{
		EventType: "plangate_run", EventPayload: map[string]any{"run": run.ID, "env": run.Env, "state": run.State},
	}
	return Message{Text: headline(v), Metadata: metadata, Blocks: fit(cardItems, func(p *page) {
		c := card{v, links, report}
		holdBackDecision(p, c)
		for _, draw := range sections {
			draw(p, c)
		}
	})}
}

func drawHeader(p *page, v card)      { p.header(headline(v.View)) }
func drawSmallHeader(p *page, v card) { p.line(bold(headline(v.View))) }
func drawCardFailure(p *page, v card) { drawFailure(p, v.Run, 500) }

func drawUnneeded(p *page, v card) {
	run := v.Run
	line := []span{bold(run.Env + " · nothing to apply"), plain(" · ")}
	if acted := actedWords(run.Acted); acted != "" {
		line = append(line, bold(acted), plain(" · "))
	}
	if sources := sourcesOf(run); len(sources) > 0 {
		line = append(append(line, sources[0]...), plain(" · "))
	}
	verdict := " changes nothing."
	switch {
	case run.Request.Kind == policy.AskUnlock:
		verdict = " was not planned."
	case run.Plan != nil && len(run.Plan.Kept) > 0:
		verdict = " leaves the infrastructure as it is, which may not be what was meant."
	case mayHaveActed(run):
		verdict = " leaves no further change that could be previewed."
	case run.Preview != nil:
		verdict = " changes nothing that could be previewed."
	}
	line = append(line, code(policy.Short(run.Commit)), plain(verdict))
	if run.Preview != nil && len(run.Preview.Dropped) > 0 {
		line = append(line, plainf(" Dropped from the playbook: %s. What they put on the hosts stays there.", droppedNames(run.Preview)))
	} else if run.Scope.AnsibleChanged && run.Cause == policy.CodeChanged {
		line = append(line, plain(" Removing a line does not undo it."))
	}
	if preview := run.Preview; preview != nil && len(preview.Blind) > 0 {
		line = append(line, plainf(" Ansible: %d not previewed.", summary.CountTasks(preview.Blind)))
	}
	for _, f := range run.Findings {
		if f.Topic == policy.TopicPaths || f.Topic == policy.TopicRestored { // a missing file may be the very reason
			line = append(line, plain(" ⚠️ "+f.Text))
		}
	}
	p.line(line...)
}

func drawWhyAbandoned(p *page, v card) {
	d, discarded := v.Run.Last(policy.Discard, policy.Cancel)
	left := nothingApplied(v.Run)
	if v.Run.Request.FollowsBranch() && len(v.Run.Range) > 0 {
		left += "; its commits stay on the branch and are part of the next run"
	}
	switch {
	case discarded:
		p.line(plainf("%s %s. %s.", d.By, deeds[d.Action], left))
	case v.Run.State == policy.Expired:
		p.line(plainf("It waited too long. %s.", left))
	default:
		p.line(plain(v.Run.Result.Note))
	}
}

func drawSource(p *page, v card) {
	run := v.Run
	sources := sourcesOf(run)
	const most = 3
	lines := slices.Clone(sources[:min(len(sources), most)])
	if len(sources) > most {
		lines = append(lines, []span{plainf("… and %d more%s", len(sources)-most, inThread)})
	}
	line := []span{name(run.Repo + " · ")}
	if run.Base != "" && run.Base != run.Commit {
		line = append(line, code(policy.Short(run.Base)), plain(" → "))
	}
	line = append(line, code(policy.Short(run.Commit)))
	if cause := why(run); cause != "" {
		line = append(line, plain(" · "+cause))
	}
	p.paragraph()
	p.together(append(lines, line))
}

func drawFooter(p *page, v card) {
	run := v.Run
	parts := []string{fmt.Sprintf("run %d", run.ID)}
	if run.Digest != "" {
		parts = append(parts, "digest "+run.Digest[:8])
	}
	if run.State == policy.Held || run.State == policy.Waiting {
		parts = append(parts, "expires "+when(run.ExpiresAt))
	}
	if run.Engine != "" && run.Scope.Terraform {
		parts = append(parts, run.Engine)
	}
	p.small(strings.Join(parts, " · "))
}
