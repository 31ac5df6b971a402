package ansible

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

type mode bool

const (
	checkMode mode = true
	realMode  mode = false
)

const maxFailuresQuoted = 10

// Ansible's exit statuses overlap, so only its words tell these apart.
var (
	inventoryUnparsed = regexp.MustCompile(`Completely failed to parse inventory source|No inventory was parsed, please check`)
	noHostSelected    = regexp.MustCompile(`leaves us with no hosts to target|(?:ERROR!|\[ERROR\]:) Could not match supplied host pattern`)
	patternIgnored    = regexp.MustCompile(`\[WARNING\]: Could not match supplied host pattern, ignoring:\s+(.+)`)
)

// problem says why the run cannot be trusted, if it cannot.
func (r run) problem(want mode) (policy.Problem, string) {
	if r.status != 0 && inventoryUnparsed.MatchString(r.stderr) {
		return policy.InventoryFailed, r.explanation()
	}
	if len(r.events) == 0 {
		return r.problemBeforeStart()
	}
	if mode(r.events[0].Check) != want {
		return policy.PlaybookFailed, "ansible-playbook ran in the wrong mode: remove --check from its arguments"
	}
	if i := slices.IndexFunc(r.events, func(e event) bool { return e.Kind == kindFault }); i >= 0 {
		return policy.PlaybookFailed, "plangate's callback plugin failed, so the record of this run has gaps: " + r.events[i].Error
	}

	failed, unreachable := failures(r.events)
	reached := len(reachedHosts(r.events)) > 0
	switch {
	case len(failed) > 0 && r.status != 0:
		return policy.PlaybookFailed, explainBecome(quote(slices.Concat(failed, unreachable)))
	case len(unreachable) > 0 && !reached:
		return policy.NoHostReached, quote(unreachable)
	// A real run may use ignore_unreachable; a preview that missed a host says nothing about it.
	case len(unreachable) > 0 && (want == checkMode || r.status != 0):
		return policy.PlaybookFailed, quote(unreachable)
	case r.status != 0 && !reached && noHostSelected.MatchString(r.stderr):
		return policy.NoHostReached, r.complaint()
	case r.status != 0:
		return policy.PlaybookFailed, r.complaint()
	case r.events[len(r.events)-1].Kind != kindEnd:
		return policy.PlaybookFailed, "ansible-playbook ended before its recap"
	case !reached:
		return policy.NoHostReached, r.whyNoHost()
	default:
		return "", ""
	}
}

// noNewPrivileges is what sudo says, in newer and in older versions, where it cannot become root.
var noNewPrivileges = regexp.MustCompile(`no new privileges|effective uid is not 0`)

func explainBecome(words string) string {
	if !noNewPrivileges.MatchString(words) {
		return words
	}
	return words + "\nNo program that plangate starts can gain privileges, so `become` cannot work on a local connection. Reach this host over SSH."
}

// problemBeforeStart explains a run without events. Ansible loads callbacks after the inventory and the playbook.
func (r run) problemBeforeStart() (policy.Problem, string) {
	switch {
	case strings.Contains(r.stderr, pluginName):
		return policy.PlaybookFailed, "plangate's callback plugin did not load; it needs ansible-core 2.14 or later\n" + r.explanation()
	case r.status == 0:
		return policy.PlaybookFailed, "ansible-playbook ran no play: remove options such as --syntax-check and --list-tasks"
	case noHostSelected.MatchString(r.stderr):
		return policy.NoHostReached, r.complaint()
	default:
		return policy.PlaybookUnloadable, r.complaint()
	}
}

func (r run) whyNoHost() string {
	var reasons []string
	for _, e := range r.events {
		if e.Kind == kindNoHosts {
			reasons = append(reasons, fmt.Sprintf("The play %s matched no host: check its `hosts`, the inventory and --limit.", e.Task.place))
		}
	}
	if len(reasons) == 0 {
		return "No task reached a host: each was left out by tags, was skipped, or runs on the controller. Gathering facts is enough to reach one."
	}
	return quote(slices.Concat(reasons, unmatchedPatterns(r.stderr)))
}

// failures describes the failures that were neither ignored nor rescued, and the hosts that did not answer.
func failures(events []event) (failed, unreachable []string) {
	rescues := countRescues(events)
	for _, e := range events {
		switch {
		case e.Kind != kindResult:
		case e.Status == statusUnreachable:
			unreachable = append(unreachable, e.whyUnreachable())
		case e.Status == statusFailed && !e.Ignored && !rescues.claim(e):
			failed = append(failed, fmt.Sprintf("%s failed on %s: %s", e.Task.place, e.Host, e.failure())+e.caveat())
		}
	}
	return failed, slices.Compact(unreachable)
}

// caveat is for an assert or a fail, which stops a check even if only check mode is the cause.
func (e event) caveat() string {
	for _, r := range e.parts() {
		if r.Status == statusFailed && r.verdict.Doubt.Reason != "" {
			return fmt.Sprintf("\nThe real run may get past it: it %s.", r.verdict.Doubt)
		}
	}
	return ""
}

// failure is Ansible's message for a result that failed.
func (e event) failure() string {
	var messages []string
	for _, r := range e.parts() {
		if r.Error != "" && !slices.Contains(messages, r.Error) {
			messages = append(messages, r.Error)
		}
	}
	if len(messages) == 0 && e.Hidden {
		return "no_log hides the message"
	}
	return cmp.Or(quote(messages), e.Error, "no message")
}

func quote(messages []string) string {
	if more := len(messages) - maxFailuresQuoted; more > 0 {
		return fmt.Sprintf("%s\n… and %d more", strings.Join(messages[:maxFailuresQuoted], "\n"), more)
	}
	return strings.Join(messages, "\n")
}

// unmatchedPatterns finds the typo in "web,wbe", which leaves no other trace.
func unmatchedPatterns(stderr string) []string {
	var warnings []string
	for _, match := range patternIgnored.FindAllStringSubmatch(stderr, -1) {
		warnings = append(warnings, fmt.Sprintf("The host pattern %q matches nothing in the inventory.", match[1]))
	}
	return sortedSet(warnings)
}

// whyUnreachable names the delegate, for whom Ansible gives up on a host that may itself be well.
func (e event) whyUnreachable() string {
	for _, r := range e.parts() {
		if delegate := r.verdict.Delegate; r.Status == statusUnreachable && delegate != "" && delegate != e.Host {
			return fmt.Sprintf("%s needs %s, which is unreachable: %s", e.Host, delegate, e.failure())
		}
	}
	return fmt.Sprintf("%s is unreachable: %s", e.Host, e.failure())
}
