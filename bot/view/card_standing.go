package view

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// drawStanding says what has been decided, and what is still needed from whom.
func drawStanding(p *page, v card) {
	run := v.Run
	if p.overflows(2 * headingLines) { // too little is left to tell people to read on
		p.drawHeldBack(false)
	}
	p.paragraph()
	if run.Delay != "" {
		p.line(plain("⏳ " + run.Delay))
	}
	if passed := passedChecks(v.View); len(passed) > 0 {
		p.line(styled("✓ "+strings.Join(passed, "   ✓ "), 2*lineLimit, nil))
	}
	for _, a := range v.Verdict.Attributed[:min(len(v.Verdict.Attributed), p.most+1)] {
		p.line(plainf("👤 %s says that %s, and counts as an author.", a.By, a))
	}
	if v.Gate.Rules.SelfApproval {
		p.line(plain("⚠️ self_approval is on: authors may approve their own work."))
	}
	if d, ok := run.Last(policy.Reopen, policy.Approve); ok && d.Action == policy.Reopen && run.State == policy.Waiting {
		p.line(plain("↩️ A rule no longer held when the apply was to start, so it needs approving again. " + d.Reason))
	}
	if run.Repair == policy.ReferredRepair && run.State == policy.Waiting {
		p.line(plain("This repair is not safe to apply unseen, so it is left to you."))
	}
}

func passedChecks(v pipeline.View) []string {
	run := v.Run
	var passed []string
	if withoutPull(v) {
		passed = append(passed, acceptedWithoutPull)
	} else if slices.ContainsFunc(run.Range, judged) && !slices.ContainsFunc(run.Range, unmerged) {
		passed = append(passed, "from merged PRs")
	}
	if cleared := codeCleared(v); cleared != "" {
		passed = append(passed, cleared)
	}
	if len(v.Verdict.Passed) > 0 && run.State.Open() {
		passed = append(passed, summary.Few(v.Verdict.Passed, 8))
	}
	counted := run.ActiveDecisions()
	if run.State.Open() {
		counted = v.Verdict.Counted
		for _, first := range v.Verdict.UpstreamsSettled {
			passed = append(passed, first+" is up to date")
		}
	}
	if d, ok := run.Last(policy.Released); ok {
		passed = append(passed, clickless(run)+": "+d.Reason)
	}
	for _, action := range []policy.Action{policy.Waive, policy.AllowDestroy, policy.Approve} {
		if by := deciders(counted, action); len(by) > 0 && action != v.Verdict.PartlyLifted {
			passed = append(passed, summary.Few(by, 3)+" "+deeds[action])
		}
	}
	return passed
}

const acceptedWithoutPull = "accepted without a PR"

func judged(c policy.Commit) bool   { return !c.Exempt }
func unmerged(c policy.Commit) bool { return judged(c) && c.Origin != policy.Merged }

// withoutPull reports whether someone accepted a commit of the run that came from no pull request.
func withoutPull(v pipeline.View) bool {
	_, broken := v.Run.Last(policy.BreakGlass)
	return slices.ContainsFunc(v.Run.Range, unmerged) && !broken && pastHolds(v)
}

// pastHolds reports whether what held the run's commits was accepted. Accepts are forgotten once those are applied.
func pastHolds(v pipeline.View) bool {
	return v.Run.Digest != "" || v.Run.State.Open() && len(v.Verdict.Held) == 0
}

func clickless(run *policy.Run) string {
	if _, approved := run.Last(policy.Approve); approved {
		return "no further click needed"
	}
	return "no click needed"
}

func drawBrokenGlass(p *page, v card) {
	if d, ok := v.Run.Last(policy.BreakGlass); ok {
		p.line(bold("🚨 "+d.By+" broke the glass: "), plain(d.Reason))
	}
}
