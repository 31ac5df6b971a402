package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// These words describe a run wherever it is named: on its card, in the history, in the status and in `plangate show`.

const glassBroken = "glass broken"

func headline(v pipeline.View) string { return v.Run.Env + " · " + strings.Join(standing(v), " · ") }

// standing is the state, and then whatever nobody should miss. It holds our own words only.
func standing(v pipeline.View) []string {
	run := v.Run
	parts := []string{StateWords(run, v.Verdict)}
	if special := requestWords(run); special != "" {
		parts = append(parts, special)
	}
	if _, broken := run.Last(policy.BreakGlass); broken {
		parts = append(parts, glassBroken)
	}
	if acted := actedWords(run.Acted); acted != "" {
		parts = append(parts, acted)
	}
	if n := riskCount(run); n > 0 && run.State.Open() {
		parts = append(parts, count(n, "risk"))
	}
	if n := len(destructive(run)); n > 0 && run.State.Open() {
		parts = append(parts, fmt.Sprintf("%d to destroy", n))
	}
	if risk := summary.WorstTaskRisk(run.Preview); risk != "" && run.State.Open() {
		parts = append(parts, string(risk))
	}
	if n := len(run.Without()); n > 0 && (run.State.Open() || run.State == policy.Applied) {
		parts = append(parts, "without "+count(n, "host"))
	}
	if actual := run.Result.ActualChanges; actual != nil && len(actual.NotShown) > 0 {
		parts = append(parts, count(summary.CountTasks(actual.NotShown), "change")+" not shown")
	}
	return parts
}

var stopWords = map[policy.Topic]string{
	policy.TopicAfter: "waiting its turn", policy.TopicFreeze: "frozen",
	policy.TopicVerification: "waiting its turn", policy.TopicSoak: "waiting its turn",
	policy.TopicCheckAwaited: "waiting for checks", policy.TopicCheckFailed: "a check failed", policy.TopicGuardrail: "a guardrail failed",
}

// WaitingForApproval is the StateWords of a waiting run that nothing stops.
const WaitingForApproval = "waiting for approval"

// StateWords says where a run stands.
func StateWords(run *policy.Run, verdict policy.Verdict) string {
	obstacle, _ := verdict.Blocker()
	switch {
	case verdict.Scheduled():
		return "scheduled"
	case verdict.Queued(run):
		return "queued"
	case run.State == policy.Applied:
		return appliedWords(run, verdict)
	case run.State == policy.Waiting && obstacle.Level == policy.Stop:
		return cmp.Or(stopWords[obstacle.Topic], "cannot be approved")
	case run.State == policy.Waiting:
		return WaitingForApproval
	case run.State == policy.Unneeded:
		return "nothing to apply"
	case run.TooEarly():
		return stopWords[policy.TopicAfter]
	case run.State == policy.Failed && run.Result.Failure.ByDesign:
		return "stopped by the gate"
	default:
		return string(run.State)
	}
}

var causes = map[policy.Cause]string{
	policy.FirstSight:      "first sight of this environment",
	policy.SettingsChanged: "its settings changed",
	policy.AfterStale:      "the last plan went stale",
	policy.AfterUpstream:   "planned again, since an environment that it depends on has been applied",
	policy.AfterRestore:    "plangate was restored from a backup",
	policy.AfterFreeze:     "the freeze ended",
	policy.AfterRequest:    "still to be applied",
	policy.AfterProbation:  "the last card expired while it waited its turn",
}

// why is empty for a run that a merge started.
func why(run *policy.Run) string {
	switch {
	case run.Repair != "" && run.AskedBy != "":
		return "repairs drift, asked for by " + run.AskedBy
	case run.Repair != "":
		return "repairs drift"
	case run.Request.Special():
		return requestWords(run) + ", asked for by " + summary.Few(run.Request.By, 3)
	case run.Cause == policy.Asked:
		return "asked for by " + run.AskedBy
	default:
		return causes[run.Cause]
	}
}

// sourcesOf returns a line for each pull request and each other commit of the range, newest first.
func sourcesOf(run *policy.Run) (lines [][]span) {
	unlisted := map[int][]policy.Commit{} // by pull request; one that was rebased has several
	for _, commit := range run.Range {
		for _, pull := range commit.Pulls {
			unlisted[pull.Number] = append(unlisted[pull.Number], commit)
		}
	}
	by := func(commits ...policy.Commit) span { return name(" (" + summary.Few(authorsOf(commits...), 2) + ")") }
	for _, commit := range slices.Backward(run.Range) {
		if len(commit.Pulls) == 0 {
			lines = append(lines, []span{name(commit.Subject), by(commit)})
		}
		for _, pull := range commit.Pulls {
			if commits := unlisted[pull.Number]; commits != nil {
				delete(unlisted, pull.Number)
				lines = append(lines, []span{link(pull.URL, fmt.Sprintf("#%d", pull.Number)), name(" " + pull.Title), by(commits...)})
			}
		}
	}
	return lines
}

func authorsOf(commits ...policy.Commit) []string {
	var names []string
	for _, commit := range commits {
		for _, who := range commit.Authors {
			if !slices.Contains(names, who.String()) {
				names = append(names, who.String())
			}
		}
	}
	return names
}

// approvedBy names all whose approval started the apply, or is empty.
func approvedBy(v pipeline.View) string {
	names := deciders(v.Run.ActiveDecisions(), policy.Approve)
	if len(names) == 0 || v.Run.StartedAt.IsZero() {
		return ""
	}
	words := "approved by " + summary.Few(names, 4)
	_, broken := v.Run.Last(policy.BreakGlass)
	wrote := slices.ContainsFunc(v.Gate.Authors(v.Run), func(p policy.Person) bool { return slices.Contains(names, p.Name) })
	if wrote && len(names) > 1 && !broken && !v.Gate.Rules.SelfApproval {
		words += " (each only for what others wrote)"
	}
	return words
}

func deciders(decisions []policy.Decision, action policy.Action) (names []string) {
	for _, d := range decisions {
		if d.Action == action && !slices.Contains(names, d.By) {
			names = append(names, d.By)
		}
	}
	return names
}

// briefSource says on one line what a run is for.
func briefSource(run *policy.Run) (line []span) {
	const most = 3
	sources := sourcesOf(run)
	for _, source := range sources[:min(len(sources), most)] {
		line = append(append(line, plain(", ")), source...)
	}
	if rest := len(sources) - most; rest > 0 {
		line = append(line, plainf(" and %d more", rest))
	}
	if cause := why(run); cause != "" {
		line = append(line, plain(" · "), plain(cause))
	}
	return line[min(len(line), 1):]
}
