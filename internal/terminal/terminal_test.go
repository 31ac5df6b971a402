package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestColourIsOnlyForATerminalThatWantsIt(t *testing.T) {
	tty := testtools.OpenTerminal(t, 57).TTY
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // a character device, and no terminal
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = null.Close() })
	for name, test := range map[string]struct {
		out                 io.Writer
		term, noColor, want string
		columns             int
	}{
		"terminal": {out: tty, term: "xterm", columns: 57, want: "\x1b[31mno\x1b[0m"},
		"NO_COLOR": {out: tty, term: "xterm", noColor: "0", columns: 57, want: "no"},
		"dumb":     {out: tty, term: "dumb", columns: 57, want: "no"},
		"device":   {out: null, term: "xterm", want: "no"},
		"buffer":   {out: &strings.Builder{}, term: "xterm", want: "no"},
	} {
		t.Setenv("TERM", test.term)
		t.Setenv("NO_COLOR", test.noColor)
		got := PaletteFor(test.out).Paint(Red, "no")
		if got != test.want || Columns(test.out) != test.columns || Is(test.out) != (test.out == tty) {
			t.Errorf("%s: painted %q, %d columns, terminal: %t", name, got, Columns(test.out), Is(test.out))
		}
	}
}

func TestProgressLeavesOnlyTheOutputBehind(t *testing.T) {
	t.Setenv("TERM", "xterm")
	term := testtools.OpenTerminal(t, 80)
	p := StartProgress(term.TTY, "Asking Slack")
	out := p.Above(term.TTY)
	term.Await(wrapOff + "/ Asking Slack")

	fmt.Fprint(out, "Slack: ")
	p.draw('|') // a frame that falls within someone else's line
	fmt.Fprintln(out, "ok")

	p.Set("Asking\n\x1bGitHub")
	term.Await("Asking GitHub (1s)" + wrapOn)
	p.Stop()
	p.Stop()
	if raw, screen := term.Received(); screen != "Slack: ok\n" {
		t.Errorf("left %q, after %q", screen, raw)
	}
}

func TestNoProgressWhereItCouldNotBeErased(t *testing.T) {
	var file strings.Builder
	dumb, capable := testtools.OpenTerminal(t, 80), testtools.OpenTerminal(t, 80)
	t.Setenv("TERM", "dumb")
	onDumb := StartProgress(dumb.TTY, "Working")
	t.Setenv("TERM", "xterm")
	onFile, clock := StartProgress(&file, "Working"), StartProgress(capable.TTY, "Working")
	capable.Await("- Working") // the third frame
	for _, p := range []*Progress{onDumb, onFile, clock} {
		p.Stop()
	}
	if raw, _ := dumb.Received(); raw != "" || file.Len() > 0 {
		t.Errorf("a dumb terminal got %q, and a file %q", raw, &file)
	}
}
