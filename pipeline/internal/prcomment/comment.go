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
	"github.com/plangate/plangate/policy/summary"
)

const (
	// Marker is how the comment is known again.
	Marker       = "<!-- plangate -->"
	commentItems = 100
	commentLine  = 300
	// rowDetails is how many lines a row may have below its own.
	rowDetails = 8
)

// Body shortens the lists, and at last leaves out environments, until it fits.
func Body(previews []*policy.PullPreview, c *config.Config) string {
	descriptions := make([][]summary.Section, len(previews))
	for i, preview := range previews {
		var destroy policy.DestroyRules
		if env := c.Environments[preview.Env]; env != nil { // or it is a template's, which has no plan
			destroy = env.Rules.Destroy
		}
		descriptions[i] = describe(preview, destroy)
	}
	for most, shown := commentItems, len(previews); ; {
		var body strings.Builder
		body.WriteString(Marker + "\n## plangate preview\n\n")
		for i, preview := range previews[:shown] {
			l := &listing{most: most}
			for _, section := range descriptions[i] {
				l.section(section)
			}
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

func (l *listing) section(s summary.Section) {
	if s.Total > 0 {
		l.line("%s: %d", s.Title, s.Total)
	} else {
		l.line("%s", s.Title)
	}
	l.lines("  ", slices.Collect(strings.Lines(s.Quote)), l.most)
	most := l.most
	if s.Grave {
		most = min(8*l.most, commentItems)
	}
	for _, row := range s.Rows[:min(len(s.Rows), most)] {
		l.line("  %s", row)
		if row.Loss != "" {
			l.line("      %s", row.Loss)
		}
		l.lines("      ", slices.Concat(row.Details, row.Aside), rowDetails)
	}
	l.more("  ", max(len(s.Rows)-most, 0)+s.Omitted)
}

func (l *listing) lines(indent string, lines []string, most int) {
	for _, text := range lines[:min(len(lines), most)] {
		l.line("%s%s", indent, strings.TrimRightFunc(text, unicode.IsSpace))
	}
	l.more(indent, len(lines)-most)
}

func (l *listing) more(indent string, n int) {
	if n > 0 {
		l.line("%s… and %d more", indent, n)
	}
}
