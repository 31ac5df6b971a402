package view

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy/summary"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// Describe returns all that is known of a run as plain text, with no list cut short.
// It is the file behind the card, and what `plangate show` prints.
func Describe(v pipeline.View) string {
	run := v.Run
	t := &transcript{}
	t.line("Run %d: %s", run.ID, headline(v))
	t.line("%s, branch %s, at %s", run.Repo, run.Branch, run.Commit)
	if run.Digest != "" {
		t.line("Digest %s", run.Digest)
	}
	describeRequest(t, run, v.Gate.Now)
	t.line("%s", run.Delay)
	describeAll(t, "Already changed by the preview", run.Acted.Preview, describeAct)
	describeAll(t, "Already changed by the recheck", run.Acted.Recheck, describeAct)
	describeAll(t, "Risks", summary.Risks(run.Plan), describeRow)
	describeAll(t, "Commits", run.Range, describeCommit)
	describeAll(t, "New code that runs during a preview", run.Screening.New, describeNewCode)
	findings := run.Findings
	if run.State.Open() {
		findings = v.Verdict.Findings
	}
	describeAll(t, "Findings", findings, func(t *transcript, f policy.Finding) {
		t.line("  %s: %s", f.Level, f.Text)
		t.indented(f.Detail)
	})
	if run.Plan != nil {
		describePlan(t, run)
	}
	if run.Preview != nil {
		describePreview(t, run)
	}
	describeAll(t, "Guardrails", run.Guardrails, describeGuardrail)
	if run.Review != nil {
		describeAll(t, "Differs from what reviewers saw", run.Review.Differences, func(t *transcript, line string) { t.line("  %s", line) })
	}
	describeAll(t, "Decisions", run.Decisions, func(t *transcript, d policy.Decision) {
		t.line("  %s  %s %s", d.At.UTC().Format(utc), d.Action, d.By)
		t.indented(d.Reason)
	})
	if a := v.Verdict.Appointment; a != nil {
		t.line("\nApproved to apply %s.", a.String())
	}
	describeResult(t, run)
	describeVerification(t, v)
	return t.String()
}

func describeGuardrail(t *transcript, g policy.Guardrail) {
	t.line("  %s: %s", g.Name, g.Verdict())
	t.indented(g.Error)
	for _, violation := range g.Violations {
		t.indented(violation.String())
	}
}

type transcript struct{ strings.Builder }

// line keeps each value to one line, so that a name cannot pass for another entry or drive the terminal.
func (t *transcript) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = printable(text, ' ')
		}
	}
	if line := strings.TrimRight(fmt.Sprintf(format, args...), " "); line != "" {
		t.WriteString(line + "\n")
	}
}

func (t *transcript) indented(text string) {
	for line := range strings.Lines(text) {
		t.line("      %s", line)
	}
}

func describeAll[T any](t *transcript, title string, items []T, item func(*transcript, T)) {
	if len(items) > 0 {
		t.line("\n%s (%d)", title, len(items))
	}
	for _, it := range items {
		item(t, it)
	}
}

func describeCommit(t *transcript, c policy.Commit) {
	t.line("  %s %s", policy.Short(c.SHA), c.Subject)
	for _, pull := range c.Pulls {
		t.line("      #%d %s", pull.Number, pull.Title)
	}
	t.indented(c.Why)
	t.line("      authors: %s", strings.Join(authorsOf(c), ", "))
}

func describeResult(t *transcript, run *policy.Run) {
	if run.State.Open() {
		return
	}
	t.line("\nResult: %s. %s %s", string(run.State), extents(run), run.Result.Note)
	if f := run.Result.Failure; f != nil {
		t.line("  %s: %s", f.Layer, f.Summary)
		t.indented(f.Detail)
		t.line("  Next: %s", f.Next)
	}
	for _, group := range completionGroups(run.Result.Completion) {
		describeAll(t, group.title, group.addresses, func(t *transcript, address string) { t.line("  %s", address) })
	}
	describeActualChanges(t, run.Result.ActualChanges)
}
