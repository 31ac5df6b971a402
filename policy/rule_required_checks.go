package policy

import (
	"slices"
)

// RequiredCheck is a check run or a commit status on GitHub that has to be a success.
type RequiredCheck struct {
	Name  string   `json:"name"`
	Paths []string `json:"paths,omitempty"` // empty for any
}

// Check is what GitHub last said of a RequiredCheck, for one run.
type Check struct {
	RequiredCheck
	// Commit is the newest of the range that touches Paths. If there is none, the check is not asked for.
	Commit string     `json:"commit,omitempty"`
	State  CheckState `json:"state,omitempty"`
	Word   string     `json:"word,omitempty"` // GitHub's own for a failure
	On     string     `json:"on,omitempty"`   // Commit, or the head of its pull request
	// Hidden says, of a check that is missing, which kinds GitHub does not show.
	Hidden string `json:"hidden,omitempty"`
}

// CheckState is how a check stands. The empty one is missing.
type CheckState string

// Only CheckGreen passes.
const (
	CheckGreen   CheckState = "green"
	CheckRunning CheckState = "running"
	CheckRed     CheckState = "red"
)

// Check returns what is known of a required check for this run.
func (r *Run) Check(required RequiredCheck) (Check, bool) {
	i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == required.Name && slices.Equal(c.Paths, required.Paths) })
	if i < 0 {
		return Check{RequiredCheck: required}, false
	}
	return r.Checks[i], true
}

// RequiresChecks reports whether GitHub's checks count for this run. They count again if broken glass lapses.
func (g Gate) RequiresChecks(r *Run) bool {
	return len(g.Rules.RequiredChecks) > 0 && g.forRun(r).glassBrokenBy == ""
}

func (g Gate) judgeRequiredChecks(r *Run, v *Verdict) (findings []Finding) {
	if r.Digest == "" {
		return nil
	}
	stop := func(topic Topic, format string, args ...any) {
		findings = append(findings, Stop.finding(topic, format, args...))
	}
	for _, required := range g.Rules.RequiredChecks {
		c, known := r.Check(required)
		switch {
		case !known:
			stop(TopicCheckAwaited, "GitHub has not yet been asked about the check %s.", c.Name)
		case c.Commit == "":
		case c.State == CheckGreen:
			v.Passed = append(v.Passed, c.Name)
		case c.State == CheckRunning:
			stop(TopicCheckAwaited, "The check %s is still running on %s.", c.Name, Short(c.On))
		case c.State == CheckRed:
			stop(TopicCheckFailed, "The check %s did not pass on %s (%s). Run it again on GitHub, or merge a fix.", c.Name, Short(c.On), c.Word)
		case c.Hidden != "":
			stop(TopicCheckAwaited, "The check %s has not yet reported on %s or on its pull request, or is hidden. %s.", c.Name, Short(c.Commit), c.Hidden)
		default:
			stop(TopicCheckAwaited, "The check %s has not yet reported on %s or on its pull request.", c.Name, Short(c.Commit))
		}
	}
	return findings
}
