package ansible

import (
	"strings"

	"github.com/plangate/plangate/policy"
)

// The reasons for a blind spot.
const (
	whyUnsupported = "check mode skips it"
	whyHidden      = "skipped, and no_log hides why"
	whyIgnored     = "failed in the preview, and the failure is ignored"
	whyRescued     = "failed in the preview, and was rescued"
	whyNotified    = "notified by a blind spot"
	whyNoHosts     = "this play matched no host"
	whyDepends     = "depends on "
	whyGuarded     = whyDepends + checkModeVariable
)

func dependsOn(variable string) string {
	switch variable {
	case "":
		return ""
	case checkModeVariable:
		return whyGuarded
	default:
		return whyDepends + variable + ", which comes from a blind spot"
	}
}

// Advice returns the usual way to let check mode predict a blind spot.
func Advice(t policy.Task) string {
	const read = "`check_mode: false` if it only reads"
	switch t.Why {
	case whyGuarded:
		return "drop the test of ansible_check_mode if the task can run in check mode"
	case whyHidden:
		return "move its `when` to an include_tasks around it, whose skip no_log does not hide"
	case whyIgnored, whyRescued:
		return "it may need what an earlier task would make; let it cope without, as `create: true` does for lineinfile"
	case whyNotified:
		return "cure the task that notifies it"
	case whyNoHosts:
		return "check the play's `hosts` against the inventory and --limit"
	}
	switch {
	case strings.HasPrefix(t.Why, whyDepends):
		return "give the task that sets the variable " + read
	case t.Module == "command", t.Module == "shell", t.Module == "script":
		return "add `creates` or `removes`, set " + read + ", or use a real module"
	default:
		return "set " + read + ", or use a module that supports check mode"
	}
}
