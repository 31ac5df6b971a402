package view

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// drawStanding says what has been decided, and what is still needed from whom.
func drawStanding(p *page, v card) {
	run := v.Run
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
	p.line(needs(v.View)...)
}

func passedChecks(v pipeline.View) []string {
	run := v.Run
	var passed []string
	judged := slices.DeleteFunc(slices.Clone(run.Range), func(c policy.Commit) bool { return c.Exempt })
	switch {
	case slices.ContainsFunc(judged, func(c policy.Commit) bool { return c.Origin != policy.Merged }):
		if _, broken := run.Last(policy.BreakGlass); run.State.Open() && len(v.Verdict.Held) == 0 && !broken {
			passed = append(passed, "accepted without a PR")
		}
	case len(judged) > 0:
		passed = append(passed, "from merged PRs")
	}
	if cleared := codeCleared(v); cleared != "" {
		passed = append(passed, cleared)
	}
	if len(v.Verdict.Passed) > 0 && run.State.Open() {
		passed = append(passed, few(v.Verdict.Passed, 8))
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
		var by []string
		for _, d := range counted {
			if d.Action == action && !slices.Contains(by, d.By) {
				by = append(by, d.By)
			}
		}
		if len(by) > 0 {
			passed = append(passed, few(by, 3)+" "+deeds[action])
		}
	}
	return passed
}

func clickless(run *policy.Run) string {
	if _, approved := run.Last(policy.Approve); approved {
		return "no further click needed"
	}
	return "no click needed"
}

// called returns who can move the run on. Nobody is called while a stop stands, as they could do nothing.
func called(run *policy.Run, verdict policy.Verdict) []policy.Person {
	obstacle, _ := verdict.Blocker()
	if run.State == policy.Held || run.State == policy.Waiting && obstacle.Level != policy.Stop {
		return verdict.NeededFrom
	}
	return nil
}

// Mentions reports whether the card mentions those who are called.
func Mentions(v pipeline.View) bool { return len(called(v.Run, v.Verdict)) > 0 }

// needs mentions those who are called.
func needs(v pipeline.View) []span {
	people := called(v.Run, v.Verdict)
	var line []span
	switch {
	case len(people) == 0:
		return nil
	case v.Run.State == policy.Held:
		line = []span{bold("Needs Accept:")}
	case len(v.Verdict.Unknown) > 0 && v.Verdict.Missing > 0:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ", after Identify:")}
	case v.Verdict.Missing == 0:
		line = []span{bold("Applies once the hold is lifted by:")}
	case len(v.Verdict.Blocked) > 0:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ", after Allow destroy:")}
	default:
		line = []span{bold("Needs " + count(v.Verdict.Missing, "approval") + ":")}
	}
	line = append(line, mentions(people)...)
	if v.Verdict.AuthorsAmongNeeded && v.Run.State == policy.Waiting {
		line = append(line, plain(" (for each commit; authors count only for the others')"))
	}
	return line
}

func mentions(people []policy.Person) []span {
	const most = 40
	var line []span
	for _, person := range people[:min(len(people), most)] {
		line = append(line, plain(" "), mention(person.Slack))
	}
	if len(people) > most {
		line = append(line, plainf(" and %d more", len(people)-most))
	}
	return line
}

func drawBrokenGlass(p *page, v card) {
	if d, ok := v.Run.Last(policy.BreakGlass); ok {
		p.line(bold("🚨 "+d.By+" broke the glass: "), plain(d.Reason))
	}
}
