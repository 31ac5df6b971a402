package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy/summary"
)

// rowDetails is how many lines a row may have below its own.
const rowDetails = 4

// rowSpans draws a row of a run's summary. A lone detail stays beside a bare address.
func rowSpans(row summary.Row) []span {
	spans := each(row.Line, spanOf)
	if len(row.Details) == 1 && len(row.Line) == 2 && row.Line[1].Style == summary.Code && row.Loss == "" {
		return append(spans, plain(" "), detail(row.Details[0]))
	}
	return append(spans, rowSpansBelow(row)...)
}

// rowSpansBelow draws what follows a row's line.
func rowSpansBelow(row summary.Row) (spans []span) {
	if row.Loss != "" {
		spans = append(spans, lineBreak(), bold("💾 "+row.Loss))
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
		rowList(p, rows, inThread)
	}
}

// rowList is list for rows, whose grave ones come first and give way last.
func rowList(p *page, rows []summary.Row, where string) {
	listUpTo(p, max(p.most, min(countGrave(rows), p.grave)), rows, where, rowSpans)
}

func countGrave(rows []summary.Row) int {
	return len(slices.DeleteFunc(slices.Clone(rows), func(row summary.Row) bool { return !row.Grave }))
}
