package demo

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/policy"
)

const (
	defaultColumns = 80
	minColumns     = 30
	maxColumns     = 100
)

func tint(state policy.State) terminal.Style {
	switch state {
	case policy.Waiting:
		return terminal.Yellow
	case policy.Unneeded:
		return terminal.Green
	default:
		return terminal.Red
	}
}

// Terminal is where the demo speaks.
type Terminal struct {
	out      io.Writer
	columns  int
	palette  terminal.Palette
	progress *terminal.Progress
}

// NewTerminal fits the output to out if that is a terminal, and only then uses colour.
func NewTerminal(out io.Writer, progress *terminal.Progress) Terminal {
	return Terminal{
		out: progress.Above(out), palette: terminal.PaletteFor(out), progress: progress,
		columns: min(max(cmp.Or(terminal.Columns(out), defaultColumns), minColumns), maxColumns),
	}
}

func (t Terminal) introduce(d *demo) {
	fmt.Fprintln(t.out, t.palette.Paint(terminal.Bold, "plangate demo"))
	t.paragraph(terminal.Plain, "The bot, git, "+d.terraform+" and ansible-playbook are real. Slack and GitHub are stand-ins on this machine, "+
		"and the people are made up: mika, noor and sam are in the GitHub team that may approve, and lee is not. Each server is a folder in "+
		string(d.datacenter)+", which is removed at the end.")
}

func (t Terminal) heading(text string) {
	t.paragraph(terminal.Bold, "\n"+text+"\n"+strings.Repeat("═", min(cells(text), t.columns)))
}

func (t Terminal) paragraph(s terminal.Style, text string) {
	fmt.Fprintln(t.out)
	for _, line := range wrap(text, t.columns) {
		fmt.Fprintln(t.out, t.palette.Paint(s, line))
	}
}

func (t Terminal) box(title string, border terminal.Style, text string) {
	inner := t.columns - cells("│  │")
	fmt.Fprintln(t.out)
	fmt.Fprintln(t.out, t.palette.Paint(border, "╭─ "+title+" "+strings.Repeat("─", max(inner-cells(title)-1, 0))+"╮"))
	side := t.palette.Paint(border, "│")
	for _, line := range wrap(text, inner) {
		fmt.Fprintln(t.out, side, line+strings.Repeat(" ", inner-cells(line)), side)
	}
	fmt.Fprintln(t.out, t.palette.Paint(border, "╰"+strings.Repeat("─", inner+2)+"╯"))
}

// wrap breaks lines at a space, or anywhere in a word that is too long for one.
func wrap(text string, columns int) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		for cells(line) > columns {
			end := 0
			for i := range line {
				if cells(line[:i]) <= columns {
					end = i
				}
			}
			if space := strings.LastIndexByte(line[:end+1], ' '); space > 0 {
				end = space
			}
			lines = append(lines, strings.TrimRight(line[:end], " "))
			line = strings.TrimLeft(line[end:], " ")
		}
		lines = append(lines, line)
	}
	return lines
}

// cells is how many columns text takes.
func cells(text string) (n int) {
	for _, r := range text {
		if width.LookupRune(r).Kind() == width.EastAsianWide {
			n += 2
		} else if !unicode.Is(unicode.Mn, r) {
			n++
		}
	}
	return n
}
