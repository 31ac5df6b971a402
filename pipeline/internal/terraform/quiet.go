package terraform

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
)

var (
	// chatter is a line about the work of planning. A plan's own lines are indented, so none of them can match.
	chatter = regexp.MustCompile(`^(` +
		`[\w*-]+\.\S.*: (Refreshing state|Refreshing|Preparing import|(Still )?([Rr]eading|[Oo]pening|[Rr]enewing|[Cc]losing))\.\.\..*|` +
		`[\w*-]+\.\S.*: (Read|Open|Opening|Renew|Renewal|Close|Closing|Refresh) complete after .*|` +
		`(Acquiring|Releasing) state lock\. This may take a few moments\.\.\.|` +
		`─+` +
		`)$`)
	// trailer starts a paragraph about applying the plan by hand.
	trailer = regexp.MustCompile(`^(Saved the plan to:|To perform exactly these actions, run)`)
)

// Quiet copies a plan's text without the lines that only report progress, and without the advice at its end.
func Quiet(to io.Writer, text io.Reader) error {
	in := bufio.NewReader(text)
	out := bufio.NewWriter(to)
	var inTrailer, begun, gap bool
	for {
		line, err := in.ReadString('\n')
		switch bare := strings.TrimRight(line, " \r\n"); {
		case bare == "":
			inTrailer = false
			gap = begun
		case inTrailer, trailer.MatchString(bare):
			inTrailer = true
		case bare[0] != ' ' && chatter.MatchString(bare):
		default:
			if gap {
				line = "\n" + line
			}
			_, _ = out.WriteString(line) // Flush reports it
			begun = true
			gap = false
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
	}
}
