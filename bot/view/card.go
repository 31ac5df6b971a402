package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

const (
	inThread = " in the thread"
	// cardItems keeps a card to about one screen of a phone for each section.
	cardItems = 5
)

// card is all that a section may draw from.
type card struct {
	pipeline.View
	links Links
}

// section draws one part of a card, or nothing if it has nothing to say.
type section func(*page, card)

// fullCard has the verdict first, the dangerous things next, then the rest.
var fullCard = []section{
	drawHeader,
	drawActed,
	drawSource,
	drawBrokenGlass,
	drawCardFailure,
	drawReallyChanged,
	drawObstacles,
	drawGuardrails,
	drawReview,
	drawPlan,
	drawPreview,
	drawDropped,
	drawWarnings,
	drawStanding,
	drawButtons,
	drawSandboxOff,
	drawFooter,
}

// These are for runs that ended with no apply and no failure.
var (
	unneededCard  = []section{drawUnneeded, drawActed, drawBrokenGlass, drawSandboxOff}
	abandonedCard = []section{drawSmallHeader, drawActed, drawSource, drawBrokenGlass, drawWhyAbandoned, drawButtons, drawSandboxOff, drawFooter}
)

// Card draws a run.
func Card(v pipeline.View, links Links) Message {
	run := v.Run
	sections := fullCard
	switch run.State {
	case policy.Unneeded:
		sections = unneededCard
	case policy.Superseded, policy.Discarded, policy.Expired:
		sections = abandonedCard
	default:
	}
	metadata := &slack.SlackMetadata{
		EventType: "plangate_run", EventPayload: map[string]any{"run": run.ID, "env": run.Env, "state": run.State},
	}
	return Message{Text: headline(v), Metadata: metadata, Blocks: fit(cardItems, func(p *page) {
		for _, draw := range sections {
			draw(p, card{v, links})
		}
	})}
}

func drawHeader(p *page, v card)      { p.header(headline(v.View)) }
func drawSmallHeader(p *page, v card) { p.line(bold(headline(v.View))) }
func drawCardFailure(p *page, v card) { drawFailure(p, v.Run, 500) }

func headline(v pipeline.View) string {
	run := v.Run
	parts := []string{run.Env, stateWords(run, v.Verdict)}
	if _, broken := run.Last(policy.BreakGlass); broken {
		parts = append(parts, "glass broken")
	}
	if acted := actedWords(run.Acted); acted != "" {
		parts = append(parts, acted)
	}
	if run.Plan != nil && run.State.Open() {
		if n := len(slices.Concat(v.Verdict.Forbidden, v.Verdict.Blocked, v.Verdict.Allowed, v.Verdict.Preallowed)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d to destroy", n))
		}
	}
	if actual := run.Result.ActualChanges; actual != nil && len(actual.NotShown) > 0 {
		parts = append(parts, count(len(actual.NotShown), "change")+" not shown")
	}
	return strings.Join(parts, " · ")
}

var stopWords = map[policy.Topic]string{
	policy.TopicAfter: "waiting its turn", policy.TopicFreeze: "frozen",
	policy.TopicCheckAwaited: "waiting for checks", policy.TopicCheckFailed: "a check failed", policy.TopicGuardrail: "a guardrail failed",
}

func stateWords(run *policy.Run, verdict policy.Verdict) string {
	obstacle, _ := verdict.Blocker()
	switch {
	case run.State == policy.Waiting && obstacle.Level == policy.Stop:
		return cmp.Or(stopWords[obstacle.Topic], "cannot be approved")
	case run.State == policy.Waiting:
		return "waiting for approval"
	case run.State == policy.Unneeded:
		return "nothing to apply"
	case run.State == policy.Failed && run.Result.Failure.ByDesign:
		return "stopped by the gate"
	default:
		return string(run.State)
	}
}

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
	if mayHaveActed(run) {
		verdict = " leaves no further change that could be previewed."
	} else if run.Preview != nil {
		verdict = " changes nothing that could be previewed."
	}
	line = append(line, code(policy.Short(run.Commit)), plain(verdict))
	if run.Preview != nil && len(run.Preview.Dropped) > 0 {
		line = append(line, plainf(" Dropped from the playbook: %s. What they put on the hosts stays there.", droppedNames(run.Preview)))
	} else if run.Scope.AnsibleChanged && run.Cause == policy.CodeChanged {
		line = append(line, plain(" Removing a line does not undo it."))
	}
	if preview := run.Preview; preview != nil && len(preview.Blind) > 0 {
		line = append(line, plainf(" Ansible: %d not previewed.", len(preview.Blind)))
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
	switch {
	case discarded:
		p.line(plainf("%s %s. %s; its commits stay on the branch and are part of the next run.", d.By, deeds[d.Action], nothingApplied(v.Run)))
	case v.Run.State == policy.Expired:
		p.line(plainf("It waited too long. %s; its commits are part of the next run.", nothingApplied(v.Run)))
	default:
		p.line(plain(v.Run.Result.Note))
	}
}

var causes = map[policy.Cause]string{
	policy.FirstSight:      "first sight of this environment",
	policy.SettingsChanged: "its settings changed",
	policy.AfterStale:      "the last plan went stale",
	policy.AfterUpstream:   "planned again, since an environment that it depends on has been applied",
	policy.AfterRestore:    "plangate was restored from a backup",
	policy.AfterFreeze:     "the freeze ended",
}

// why is empty for a run that a merge started.
func why(run *policy.Run) string {
	switch {
	case run.Repair != "" && run.AskedBy != "":
		return "repairs drift, asked for by " + run.AskedBy
	case run.Repair != "":
		return "repairs drift"
	case run.Cause == policy.Asked:
		return "asked for by " + run.AskedBy
	default:
		return causes[run.Cause]
	}
}

func drawSource(p *page, v card) {
	run := v.Run
	sources := sourcesOf(run)
	const most = 3
	for _, source := range sources[:min(len(sources), most)] {
		p.line(source...)
	}
	if len(sources) > most {
		p.line(plainf("… and %d more%s", len(sources)-most, inThread))
	}
	line := []span{name(run.Repo + " · ")}
	if run.Base != "" && run.Base != run.Commit {
		line = append(line, code(policy.Short(run.Base)), plain(" → "))
	}
	line = append(line, code(policy.Short(run.Commit)))
	if cause := why(run); cause != "" {
		line = append(line, plain(" · "+cause))
	}
	p.line(line...)
}

// sourcesOf returns a line for each pull request and each other commit of the range, newest first.
func sourcesOf(run *policy.Run) [][]span {
	var lines [][]span
	var seen []int
	for _, commit := range slices.Backward(run.Range) {
		if len(commit.Pulls) == 0 {
			lines = append(lines, []span{name(commit.Subject), name(" (" + few(authorsOf(commit), 2) + ")")})
		}
		for _, pull := range commit.Pulls {
			if !slices.Contains(seen, pull.Number) {
				seen = append(seen, pull.Number)
				lines = append(lines, []span{
					link(pull.URL, fmt.Sprintf("#%d", pull.Number)), name(" " + pull.Title), name(" (" + few(authorsOf(commit), 2) + ")"),
				})
			}
		}
	}
	return lines
}

func authorsOf(commit policy.Commit) []string {
	var names []string
	for _, who := range commit.Authors {
		if !slices.Contains(names, who.String()) {
			names = append(names, who.String())
		}
	}
	return names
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
