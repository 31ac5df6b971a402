package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// drawHeldCode shows the lines that would run, at most so many for each piece.
func drawHeldCode(p *page, held []policy.NewCode, lines int) {
	shown := min(len(held), max(p.most, 1))
	for _, piece := range held[:shown] {
		line := []span{code(piece.Place()), name(" " + piece.What)}
		if piece.Downloaded {
			line = append(line, plain(" (downloaded)"))
		}
		p.line(line...)
		most := min(lines, 2*p.most+2) // shrinks with the lists, until the message fits
		p.quote(numbered(piece.Lines, most, nameLimit), (most+1)*(nameLimit+10))
	}
	if rest := len(held) - shown; rest > 0 {
		p.line(plainf("… and %d more%s", rest, inThread))
	}
}

// numbered writes the first lines with their numbers. It drops the indentation that they share, for a phone's sake.
func numbered(lines []policy.Line, most, width int) string {
	shown := lines[:min(len(lines), most)]
	indent := math.MaxInt
	for _, line := range shown {
		if text := strings.TrimLeft(line.Text, " \t"); text != "" {
			indent = min(indent, len(line.Text)-len(text))
		}
	}
	var text strings.Builder
	for _, line := range shown {
		fmt.Fprintf(&text, "%d  %s\n", line.Number, clip(printable(line.Text[min(indent, len(line.Text)):], ' '), width))
	}
	if rest := len(lines) - len(shown); rest > 0 {
		fmt.Fprintf(&text, "… and %s%s", count(rest, "more line"), inThread)
	}
	return text.String()
}

// describeNewCode cuts nothing.
func describeNewCode(t *transcript, piece policy.NewCode) {
	t.line("  %s: %s", piece.Place(), piece.What)
	for _, line := range piece.Lines {
		t.line("    %d  %s", line.Number, line.Text)
	}
}

// codeCleared says who let the run's new preview-time code run, or is empty.
func codeCleared(v pipeline.View) string {
	_, broken := v.Run.Last(policy.BreakGlass)
	if len(v.Run.Screening.New) == 0 || !pastHolds(v) || broken {
		return ""
	}
	if reviewers := v.Gate.CodeReviewers(v.Run); len(reviewers) > 0 {
		return "new preview code reviewed by " + summary.Few(reviewers, 3)
	}
	return "new preview code accepted"
}
