package ansible

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy"
)

// doubt is why a result says nothing of the real run. The zero doubt is none.
type doubt struct {
	Reason reason `json:"reason"`
	About  string `json:"about"` // a variable, or the name of an earlier task
}

// reason is one of plangate_judge/verdict.py, or one of those that only the whole record shows.
type reason string

const (
	reasonUnsupported reason = "unsupported"
	reasonDepends     reason = "depends"
	reasonOutdated    reason = "outdated"
	reasonGuarded     reason = "guarded"
	reasonIgnored     reason = "ignored"
	reasonRescued     reason = "rescued"
	reasonNoHosts     reason = "no_hosts"
)

const (
	cureByReading = "`check_mode: false` if it only reads"
	cureByItself  = "none is needed: it is previewed once the earlier task has been applied"
	cureByCoping  = "it may need what an earlier task would make; let it cope without, as `create: true` does for lineinfile"
)

// explanations has each reason's words, in which %s stands for what it is about, and its usual cure.
var explanations = map[reason]struct{ words, cure string }{
	reasonUnsupported: {"check mode skips it", "set " + cureByReading + ", or use a module that supports check mode"},
	reasonDepends:     {"depends on %s, which check mode did not really produce", "give the task that sets it " + cureByReading},
	reasonGuarded:     {"depends on ansible_check_mode", "drop the test of ansible_check_mode if the task can run in check mode"},
	reasonOutdated:    {`looks at something that "%s" would change first`, cureByItself},
	"needs":           {policy.FailedInPreview + `, where "%s" has not made its change yet`, cureByItself},
	"held":            {"not run in the preview, since an earlier task failed there", cureByItself},
	"cannot_check":    {policy.FailedInPreview + ", for lack of what only a real run does", "let its failed_when or until pass in check mode"},
	"stale_index":     {"check mode does not refresh the package index", "set cache_valid_time"},
	"swallowed":       {policy.FailedInPreview + ", and failed_when hides the failure", cureByCoping},
	reasonIgnored:     {policy.FailedInPreview + ", and the failure is ignored", cureByCoping},
	reasonRescued:     {policy.FailedInPreview + ", and was rescued", cureByCoping},
	"notified":        {"notified by a blind spot", "cure the task that notifies it"},
	"rescue":          {"runs if a blind spot in its block fails", "cure that task"},
	reasonNoHosts:     {"this play matched no host", "check the play's `hosts` against the inventory"},
}

func (d doubt) String() string {
	if d == (doubt{reasonDepends, "ansible_check_mode"}) {
		d.Reason = reasonGuarded
	}
	explanation, known := explanations[d.Reason]
	if !known {
		return fmt.Sprintf("check mode cannot predict it (%s)", d.Reason)
	}
	return strings.Replace(explanation.words, "%s", d.About, 1)
}

// Advice returns the usual way to let check mode predict a blind spot.
func Advice(t policy.Task) string {
	for reason, explanation := range explanations {
		start, end, _ := strings.Cut(explanation.words, "%s")
		if reason != reasonUnsupported && strings.HasPrefix(t.Why, start) && strings.HasSuffix(t.Why, end) {
			return explanation.cure
		}
	}
	if t.Module == "command" || t.Module == "shell" || t.Module == "script" {
		return "add `creates` or `removes`, set " + cureByReading + ", or use a real module"
	}
	return explanations[reasonUnsupported].cure
}
