package terraform

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
)

// chatter is a line about the work of planning. A plan's own lines are indented, so none of them can match.
var chatter = regexp.MustCompile(`^(` +
	`[\w*-]+\.\S.*: (Refreshing state|Refreshing|Preparing import|(Still )?([Rr]eading|[Oo]pening|[Rr]enewing|[Cc]losing))\.\.\..*|` +
	`[\w*-]+\.\S.*: (Read|Open|Opening|Renew|Renewal|Close|Closing|Refresh) complete after .*|` +
	`(Acquiring|Releasing) state lock\. This may take a few moments\.\.\.` +
	`)\s*$`)

// Quiet copies a plan's text without the lines that only report progress, and without the gap that they leave at its start.
// The advice on how to apply it by hand is never printed, thanks to TF_IN_AUTOMATION.
func Quiet(to io.Writer, text io.Reader) error {
	in := bufio.NewReader(text)
	out := bufio.NewWriter(to)
	begun := false
	for {
		line, err := in.ReadString('\n')
		if (begun || strings.TrimSpace(line) != "") && !chatter.MatchString(line) {
			begun = true
			_, _ = out.WriteString(line) // Flush reports it
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
	}
}
