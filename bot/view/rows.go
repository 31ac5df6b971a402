package view

import (
	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy/summary"
)

// rowDetails is how many lines a row may have below its own.
const rowDetails = 4

// rowSpans draws a row of a plan's summary. A lone detail stays beside a bare address.
func rowSpans(row summary.Row) []span {
	var spans []span
	for _, piece := range row.Line {
		spans = append(spans, spanOf(piece))
	}
	if row.Loss != "" {
		spans = append(spans, lineBreak(), bold("💾 "+row.Loss))
	}
	if len(row.Details) == 1 && len(row.Line) == 2 && row.Line[1].Style == summary.Code && row.Loss == "" {
		return append(spans, plain(" "), detail(row.Details[0]))
	}
	shown := len(row.Details)
	if shown > rowDetails {
		shown = rowDetails - 1
	}
	for _, text := range row.Details[:shown] {
		spans = append(spans, lineBreak(), detail(text))
	}
	if rest := len(row.Details) - shown; rest > 0 {
		spans = append(spans, lineBreak(), plainf("… and %d more%s", rest, inThread))
	}
	return spans
}

func detail(text string) span { return styled(text, 2*nameLimit, nil) }

func spanOf(piece summary.Span) span {
	switch piece.Style {
	case summary.Code:
		return code(piece.Text)
	case summary.Strong:
		return styled(piece.Text, 2*nameLimit, &slack.RichTextSectionTextStyle{Bold: true})
	default:
		return detail(piece.Text)
	}
}

// drawRows adds a titled list, or nothing if it would be empty.
func drawRows(p *page, title string, rows []summary.Row) {
	if len(rows) > 0 {
		p.paragraph()
		p.line(bold(title))
		list(p, rows, inThread, rowSpans)
	}
}
