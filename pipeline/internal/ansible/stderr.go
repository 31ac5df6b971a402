package ansible

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/mask"
)

const maxMessageBytes = 4000

var (
	messageStart = regexp.MustCompile(`^(?:\[[A-Z ]+\]:|ERROR!)`)
	usageError   = regexp.MustCompile(`(?m)^ansible-\w+: error: .*`)
	// Ansible quotes the file around a mistake, and the lines beside it may hold a password.
	// Older versions announce the quotation; newer ones put it after the origin.
	sourceQuoted = regexp.MustCompile(`(?s)The\s+offending\s+line\s+appears\s+to\s+be.*|\.\s+String:\s.*`)
	originQuoted = regexp.MustCompile(`(?ms)^Origin: .*?(?:<<< caused by >>>|\z)`)
	blankLines   = regexp.MustCompile(`\n\s*\n`)
	scriptFailed = regexp.MustCompile(`with\s+'?script'?\s+plugin`)
)

// complaint is the error with which a program ended.
func (e exit) complaint() string {
	if usage := usageError.FindString(e.stderr); usage != "" {
		return abridge(usage)
	}
	return e.join(slices.DeleteFunc(messages(e.stderr), isWarning))
}

// explanation has the warnings too, which is where Ansible puts the cause when an inventory or a download fails.
func (e exit) explanation() string {
	all := messages(e.stderr)
	if slices.ContainsFunc(all, scriptFailed.MatchString) {
		// The other plugins go on to read the script as an inventory, and quote it.
		all = slices.DeleteFunc(all, func(m string) bool { return isWarning(m) && !scriptFailed.MatchString(m) })
	}
	return e.join(all)
}

func (e exit) join(messages []string) string {
	if len(messages) == 0 {
		return fmt.Sprintf("Ansible exited with status %d and gave no reason", e.status)
	}
	return quote(messages)
}

func isWarning(message string) bool { return strings.HasPrefix(message, "[WARNING]") }

// messages splits standard error into Ansible's warnings and errors.
func messages(stderr string) []string {
	var all []string
	var current strings.Builder
	flush := func() {
		if message := abridge(withoutSource(current.String())); message != "" {
			all = append(all, message)
		}
		current.Reset()
	}
	for line := range strings.Lines(stderr) {
		if messageStart.MatchString(line) {
			flush()
		}
		current.WriteString(line)
	}
	flush()
	return all
}

func withoutSource(message string) string {
	message = sourceQuoted.ReplaceAllString(message, "")
	message = originQuoted.ReplaceAllStringFunc(message, func(quotation string) string {
		if strings.HasPrefix(quotation, "Origin: <inventory plugin") {
			return quotation // what follows is no file, but what an inventory script said
		}
		origin, _, _ := strings.Cut(quotation, "\n")
		return origin + "\n"
	})
	message, _, _ = strings.Cut(message, "\n\nTraceback (most recent call last):")
	return strings.TrimSpace(blankLines.ReplaceAllString(message, "\n"))
}

func abridge(message string) string { return mask.Abridge(message, maxMessageBytes) }
