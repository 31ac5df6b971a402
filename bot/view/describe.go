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
	if cause := why(run); cause != "" && !run.Request.Special() {
		t.line("Cause: %s", cause)
	}
	if run.Unsandboxed {
		t.line("Its tools ran with sandbox: off.")
	}
	describeRequest(t, run, v.Gate.Now)
	t.line("%s", textOf(nextStep(v)))
	if called := v.Verdict.Called(run); len(called) > 0 {
		t.line("Waits for: %s", strings.Join(each(called, func(p policy.Person) string { return p.Name }), ", "))
	}
	t.line("%s", run.Delay)
	t.list(actsTitle(run.Acted.Preview)+" by the preview", summary.Acts(run.Acted.Preview))
	t.list(actsTitle(run.Acted.Recheck)+" by the recheck", summary.Acts(run.Acted.Recheck))
	subject := subjectOf(v)
	t.sections(subject.Dangers()...)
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
	if run.State.Open() {
		t.list("Waived", summary.Lines(each(v.Verdict.Waived, func(f policy.Finding) string { return f.Text })))
	}
	t.sections(subject.Rest()...)
	if run.DriftReport != 0 && run.Repair == "" {
		t.line("\nWhat undoes drift is not the work of these commits.")
	}
	if run.Plan != nil { // the rows above fold like changes, and leave out what a cascade's cause has said
		t.list("Resources", each(run.Plan.Changes, summary.Change))
	}
	for _, g := range run.Guardrails {
		t.sections(summary.Guardrail("Guardrail ", g))
	}
	if run.Review != nil {
		t.list("Differs from what reviewers saw", summary.Lines(run.Review.Differences))
		if unseen := run.Review.Unpreviewed; len(unseen) > 0 {
			t.line("\nReviewers saw no preview of %s at its last commit.", numbers(unseen))
		}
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

func subjectOf(v pipeline.View) summary.Subject {
	return summary.Subject{Plan: v.Run.Plan, Fates: fates(v), Preview: v.Run.Preview, Acted: v.Run.Acted.Preview}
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

// list adds a titled list, or nothing if it would be empty.
func (t *transcript) list(title string, rows []summary.Row) {
	if len(rows) > 0 {
		t.sections(summary.List(title, rows))
	}
}

func (t *transcript) sections(sections ...summary.Section) {
	for _, s := range sections {
		if s.Total > 0 {
			t.line("\n%s (%d)", s.Title, s.Total)
		} else {
			t.line("\n%s", s.Title)
		}
		t.indented(s.Quote)
		for _, row := range s.Rows {
			t.line("  %s", row.String())
			for _, text := range slices.Concat([]string{row.Loss}, row.Details, row.Aside) {
				t.line("      %s", text)
			}
			t.indented(row.Diff)
		}
		if s.Omitted > 0 {
			t.line("  … and %d more in its log", s.Omitted)
		}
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
	}
	for _, group := range completionGroups(run.Result.Completion) {
		t.list(group.title, summary.Lines(group.addresses))
	}
	if actual := run.Result.ActualChanges; actual != nil {
		t.line("\nAnsible really changed: %s.", tally(actual))
		for _, section := range actualChanges(actual) {
			t.list(section.Title, section.Rows)
		}
	}
}

// textOf drops the styles of a line that has only text.
func textOf(line []span) string {
	var text strings.Builder
	for _, s := range line {
		if element, isText := s.element.(*slack.RichTextSectionTextElement); isText {
			text.WriteString(element.Text)
		}
	}
	return text.String()
}
