package ansible

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// narrator writes the log of a real run from its events.
type narrator struct {
	out     io.Writer
	current *task // whose heading was the last
}

func (n *narrator) tell(e event) {
	switch e.Kind {
	case kindPlay:
		n.current = nil
		n.line("PLAY " + e.Task.Name)
	case kindNoHosts:
		n.line("  no host matched")
	case kindTask:
		n.heading(e.Task)
	case kindResult:
		n.heading(e.Task)
		n.result(e)
	case kindEnd:
		n.line("RECAP")
		for _, host := range slices.Sorted(maps.Keys(e.Recap)) {
			t := e.Recap[host]
			n.line(fmt.Sprintf("  %s: ok=%d changed=%d unreachable=%d failed=%d skipped=%d rescued=%d ignored=%d",
				host, t.OK, t.Changed, t.Unreachable, t.Failures, t.Skipped, t.Rescued, t.Ignored))
		}
	default:
	}
}

func (n *narrator) heading(t *task) {
	if n.current == t {
		return
	}
	n.current = t
	label := "TASK"
	if t.Handler {
		label = "HANDLER"
	}
	n.line(fmt.Sprintf("%s %s (%s:%d)", label, t.Name, t.File, t.Line))
}

func (n *narrator) result(e event) {
	switch {
	case e.Ignored:
		n.section("  failed, ignored: "+e.Host, e.failure())
	case e.Status == statusFailed, e.Status == statusUnreachable:
		n.section(fmt.Sprintf("  %s: %s", e.Status, e.Host), e.failure())
	case e.Status == statusOK && e.Changed:
		n.line("  changed: " + e.Host)
	default:
		n.line(fmt.Sprintf("  %s: %s", e.Status, e.Host))
	}
}

// section is one write, so that a masker on the way sees a secret of several lines in one piece.
func (n *narrator) section(heading, body string) {
	lines := []string{heading}
	for line := range strings.SplitSeq(body, "\n") {
		lines = append(lines, "    "+line)
	}
	n.line(lines...)
}

// line ignores errors: a log that cannot be written must not stop an apply halfway.
func (n *narrator) line(lines ...string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.Map(blankControl, line) + "\n")
	}
	_, _ = io.WriteString(n.out, text.String())
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
