package ansible

import (
	"strings"
	"testing"
)

func TestSudoThatCannotGainPrivilegesIsExplained(t *testing.T) {
	for words, explained := range map[string]bool{
		`sudo: The "no new privileges" flag is set, which prevents sudo from running as root.`: true,
		"sudo: a password is required": false,
	} {
		if got := explainBecome(words); !strings.HasPrefix(got, words) || strings.Contains(got, "over SSH") != explained {
			t.Errorf("got %q", got)
		}
	}
}
