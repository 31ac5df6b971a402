package demo

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/plangate/plangate/policy"
)

const (
	defaultColumns = 80
	minColumns     = 30
	maxColumns     = 100
)

// style is the parameter of an ANSI graphic rendition.
type style string

const (
	unstyled style = ""
	bold     style = "1"
	red      style = "31"
	green    style = "32"
	yellow   style = "33"
	cyan     style = "36"
)

func tint(state policy.State) style {
	switch state {
	case policy.Waiting:
		return yellow
	case policy.Unneeded:
		return green
	default:
		return red
	}
}

// Terminal is where the demo speaks.
type Terminal struct {
	out     io.Writer
	columns int
	colour  bool
}

// NewTerminal fits the output to out if that is a terminal, and only then uses colour.
func NewTerminal(out io.Writer) Terminal {
	t := Terminal{out: out, columns: defaultColumns}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			t.columns = min(max(columns, minColumns), maxColumns)
		}
	}
	return t
}

func (t Terminal) introduce(d *demo) {
	fmt.Fprintln(t.out, t.paint(bold, "plangate demo"))
	t.paragraph(unstyled, "The bot, git, "+d.terraform+" and ansible-playbook are real. Slack and GitHub are stand-ins on this machine, "+
		"and the people are made up: mika, noor and sam may approve, and lee may not. Each server is a folder in "+
		string(d.datacenter)+", which is removed at the end.")
}

func (t Terminal) heading(text string) {
	t.paragraph(bold, "\n"+text+"\n"+strings.Repeat("═", min(cells(text), t.columns)))
}

func (t Terminal) paragraph(s style, text string) {
	fmt.Fprintln(t.out)
	for _, line := range wrap(text, t.columns) {
		fmt.Fprintln(t.out, t.paint(s, line))
	}
}

func (t Terminal) box(title string, border style, text string) {
	inner := t.columns - cells("│  │")
	fmt.Fprintln(t.out)
	fmt.Fprintln(t.out, t.paint(border, "╭─ "+title+" "+strings.Repeat("─", max(inner-cells(title)-1, 0))+"╮"))
	side := t.paint(border, "│")
	for _, line := range wrap(text, inner) {
		fmt.Fprintln(t.out, side, line+strings.Repeat(" ", inner-cells(line)), side)
	}
	fmt.Fprintln(t.out, t.paint(border, "╰"+strings.Repeat("─", inner+2)+"╯"))
}

func (t Terminal) paint(s style, text string) string {
	if !t.colour || s == unstyled {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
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
