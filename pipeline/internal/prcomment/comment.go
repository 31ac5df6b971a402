// Package prcomment writes the comment on a pull request. It is a pure function from previews to Markdown.
package prcomment

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
)

const (
	// Marker is how the comment is known again.
	Marker       = "<!-- plangate -->"
	commentItems = 100
	commentLine  = 300
)

// Body shortens the lists, and at last leaves out environments, until it fits.
func Body(previews []*policy.PullPreview, c *config.Config) string {
	for most, shown := commentItems, len(previews); ; {
		var body strings.Builder
		body.WriteString(Marker + "\n## plangate preview\n\n")
		for _, preview := range previews[:shown] {
			l := &listing{most: most}
			l.pullPreview(preview, c.Environments[preview.Env].Rules.Destroy)
			fmt.Fprintf(&body, "### `%s` at %s\n\n%s\n", preview.Env, policy.Short(preview.Head), l.fenced())
		}
		if len(previews) == 0 {
			body.WriteString("This no longer changes any environment.\n\n")
		} else if shown < len(previews) {
			fmt.Fprintf(&body, "%d more environments are affected, and do not fit here.\n\n", len(previews)-shown)
		}
		body.WriteString("This is never applied. After the merge, a fresh preview waits for approval in Slack. Ansible's check mode can miss things.\n")
		switch {
		case body.Len() <= github.MaxComment:
			return body.String()
		case most > 0:
			most /= 2
		default:
			shown = shown * 9 / 10
		}
	}
}

// listing is text for a code block, the one place in Markdown where nothing mentions, links or renders.
type listing struct {
	strings.Builder
	most int
}

func (l *listing) line(format string, args ...any) {
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	if len(text) > commentLine {
		text = strings.ToValidUTF8(text[:commentLine], "") + "…"
	}
	l.WriteString(text + "\n")
}

// fenced uses a fence longer than any run of backticks in the text.
func (l *listing) fenced() string {
	fence := "```"
	for strings.Contains(l.String(), fence) {
		fence += "`"
	}
	return fence + "text\n" + l.String() + fence + "\n"
}

func listed[T any](l *listing, title string, items []T, line func(T) string) {
	if len(items) > 0 && title != "" {
		l.line("%s: %d", title, len(items))
	}
	for _, item := range items[:min(len(items), l.most)] {
		l.line("  %s", line(item))
	}
	l.more(len(items) - l.most)
}

func (l *listing) more(n int) {
	if n > 0 {
		l.line("  … and %d more", n)
	}
}

func (l *listing) quote(text string) {
	listed(l, "", slices.Collect(strings.Lines(text)), strings.TrimSpace)
}

func (l *listing) pullPreview(t *policy.PullPreview, rules policy.DestroyRules) {
	listed(l, "ALREADY CHANGED by previewing this pull request", policy.DescribeActs(t.Acted), strings.TrimSpace)
	if t.Unaffected {
		l.line("This no longer changes the environment.")
	}
	if f := t.Failure; f != nil && f.ByDesign {
		l.line("The preview was skipped. %s", f.Summary)
		l.quote(f.Detail)
	} else if f != nil {
		l.line("The preview failed (%s). %s", f.Layer, f.Summary)
		l.quote(f.Detail)
		l.line("It is tried again at the next push.")
	}
	if t.Plan != nil {
		l.plan(t.Plan, rules)
	}
	if t.Preview != nil {
		l.preview(t.Preview)
	}
	for _, g := range t.Guardrails {
		l.line("Guardrail %s: %s", g.Name, g.Verdict())
		l.quote(g.Error)
		shown := g.Violations[:min(len(g.Violations), l.most)]
		listed(l, "", shown, policy.Violation.String)
		l.more(g.Total - len(shown))
	}
}
