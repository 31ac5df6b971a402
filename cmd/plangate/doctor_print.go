package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/terminal"
)

var outcomeMarks = map[checkup.Outcome]struct {
	word  string
	style terminal.Style
}{
	checkup.Passed:  {"ok  ", terminal.Green},
	checkup.Warned:  {"warn", terminal.Yellow},
	checkup.Failed:  {"FAIL", terminal.Red},
	checkup.Skipped: {"skip", terminal.Cyan},
}

func printCheckup(w io.Writer, lines checkup.Lines) (failed bool) {
	palette := terminal.PaletteFor(w)
	counts := map[checkup.Outcome]int{}
	lines = foldSubjects(joinSides(lines))
	slices.SortStableFunc(lines, func(a, b checkup.Line) int {
		if a.Topic == checkup.People && b.Topic == checkup.People {
			return cmp.Compare(a.Subject, b.Subject)
		}
		return cmp.Compare(slices.Index(checkup.Topics, a.Topic), slices.Index(checkup.Topics, b.Topic))
	})
	for _, line := range lines {
		counts[line.Outcome]++
		mark := outcomeMarks[line.Outcome]
		text := line.Text
		if line.Subject != "" {
			text = line.Subject + ": " + text
		}
		fmt.Fprintf(w, "%s  %-10s  %s\n", palette.Paint(mark.style, mark.word), line.Topic, escapeUnprintable(text))
	}
	fmt.Fprintf(w, "\n%d ok, %d to look at, %d failed, %d not checked\n",
		counts[checkup.Passed], counts[checkup.Warned], counts[checkup.Failed], counts[checkup.Skipped])
	return counts[checkup.Failed] > 0
}

// joinSides puts a person's names on GitHub and in Slack on one line, where a mixed-up id stands out.
func joinSides(lines checkup.Lines) (joined checkup.Lines) {
	for _, line := range lines {
		i := slices.IndexFunc(joined, func(other checkup.Line) bool {
			return line.Topic == checkup.People && line.Outcome == checkup.Passed &&
				other == checkup.Line{Outcome: line.Outcome, Topic: line.Topic, Subject: line.Subject, Text: other.Text}
		})
		if i < 0 {
			joined = append(joined, line)
		} else {
			joined[i].Text += ", " + line.Text
		}
	}
	return joined
}

// foldSubjects makes one line of those that say the same of different subjects.
func foldSubjects(lines checkup.Lines) (folded checkup.Lines) {
	const mostNamed = 6
	subjects := map[checkup.Line][]string{}
	for _, line := range lines {
		subject := line.Subject
		line.Subject = ""
		if subjects[line] == nil {
			folded = append(folded, line)
		}
		if !slices.Contains(subjects[line], subject) {
			subjects[line] = append(subjects[line], subject)
		}
	}
	for i, line := range folded {
		all := subjects[line]
		folded[i].Subject = strings.Join(all, ", ")
		if len(all) > mostNamed {
			folded[i].Subject = fmt.Sprintf("%s and %d more", strings.Join(all[:mostNamed-1], ", "), len(all)-mostNamed+1)
		}
	}
	return folded
}
