package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const (
	// The groups may take this much of the card. They are never cut, so all else has to fit in the rest.
	groupsLimit = 6000
	mostGroups  = 20

	linkedNames = 3
	mostNames   = 20
)

// roomFor returns the runs whose groups fit on the card. The largest get in first.
func (m Merge) roomFor(candidates []policy.Member) map[int64]bool {
	groups := summary.Alike(candidates)
	slices.SortStableFunc(groups, func(these, those []policy.Member) int { return len(those) - len(these) })
	const linkSize = 150 // which is not known yet
	shown := map[int64]bool{}
	room := groupsLimit
	places := mostGroups
	for _, group := range groups {
		trial := &page{}
		m.drawGroup(trial, group)
		size := trial.size + linkSize*min(len(group), linkedNames)
		if size > room {
			continue
		}
		room -= size
		for _, member := range group {
			shown[member.Run.ID] = true
		}
		if places--; places == 0 {
			break
		}
	}
	return shown
}

func (m Merge) drawGroup(p *page, group []policy.Member) {
	first := group[0]
	title := fmt.Sprintf("%d alike: ", len(group))
	switch {
	case len(group) > 1:
	case len(m.groups) == 1: // the others may well have been alike, and have applied
		title = "To approve: "
	default:
		title = "Unlike the others: "
	}
	p.paragraph()
	p.line(append([]span{bold(title)}, m.names(group, mostNames)...)...)
	if sources := briefSource(&policy.Run{Range: first.Run.Range}); !slices.EqualFunc(first.Run.Range, m.commits, sameCommit) {
		p.line(append([]span{plain("From ")}, sources...)...)
	}
	if plan := first.Run.Plan; plan != nil {
		p.line(bold("Terraform  "), plain(plan.Totals()))
	}
	if hosts := hostsOfGroup(group); len(hosts) > 0 {
		p.line(bold("Ansible  "), name("on "+summary.Few(hosts, 4)))
	}
	bullets(p, summary.Gist(first.Run, first.Verdict), wholeRow)
	if !summary.CreateAlike(group) {
		p.line(plain("The values of what they create differ. Each plan is in the thread."))
	}
	if by := approversOfAll(group); len(by) > 0 {
		p.line(name("✓ " + summary.Few(by, 3) + " approved, and they need more approvals"))
	}
}

func sameCommit(a, b policy.Commit) bool { return a.SHA == b.SHA }

// wholeRow cuts nothing, as rowSpans would.
func wholeRow(row summary.Row) (spans []span) {
	for _, piece := range row.Line {
		spans = append(spans, styled(piece.Text, messageLimit,
			&slack.RichTextSectionTextStyle{Bold: piece.Style == summary.Strong, Code: piece.Style == summary.Code}))
	}
	for _, text := range row.Details {
		spans = append(spans, lineBreak(), styled(text, messageLimit, nil))
	}
	return spans
}

func hostsOfGroup(group []policy.Member) (hosts []string) {
	for _, member := range group {
		if preview := member.Run.Preview; preview != nil {
			hosts = append(hosts, preview.Hosts...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

func approversOfAll(group []policy.Member) []string {
	return slices.DeleteFunc(deciders(group[0].Verdict.Counted, policy.Approve), func(by string) bool {
		return slices.ContainsFunc(group, func(m policy.Member) bool {
			return !slices.Contains(deciders(m.Verdict.Counted, policy.Approve), by)
		})
	})
}

// names links a few environments to their cards, or lists the first of many.
func (m Merge) names(members []policy.Member, most int) (line []span) {
	if len(members) > linkedNames {
		return []span{plain(summary.Few(each(members, envOf), most))}
	}
	for _, member := range members {
		line = append(line, plain(", "), link(m.links[member.Run.ID], member.Run.Env))
	}
	return line[1:]
}

// drawReasons lists members under a title, with one row for all that have the same reason.
func (m Merge) drawReasons(p *page, title string, members []policy.Member, why func(policy.Member) string) {
	if len(members) == 0 {
		return
	}
	var reasons []string
	sharing := map[string][]policy.Member{}
	for _, member := range members {
		reason := why(member)
		if sharing[reason] == nil {
			reasons = append(reasons, reason)
		}
		sharing[reason] = append(sharing[reason], member)
	}
	p.paragraph()
	p.line(bold(fmt.Sprintf("%s: %d", title, len(members))))
	list(p, reasons, inThread, func(reason string) []span {
		return append(m.names(sharing[reason], max(p.most, 1)), plain(": "), detail(reason))
	})
}

func (m Merge) drawFailed(p *page) {
	m.drawReasons(p, "❌ Failed", m.stands[policy.StandsFailed], whyFailed)
}

func whyFailed(m policy.Member) string {
	if failure := m.Run.Result.Failure; failure != nil {
		return failure.Summary
	}
	return m.Run.Verification.String()
}

// drawApart puts what can do harm before what only waits.
func (m Merge) drawApart(p *page) {
	harm := func(m policy.Member) int { return min(riskCount(m.Run)+len(destructive(m.Run)), 1) }
	members := slices.Clone(m.stands[policy.StandsApart])
	slices.SortStableFunc(members, func(a, b policy.Member) int { return cmp.Compare(harm(b), harm(a)) })
	m.drawReasons(p, "✋ Left out, to decide on their own cards", members, whyApart)
}

func whyApart(m policy.Member) string {
	words := []string{m.WhyApart()}
	if destroyed := each(destructive(m.Run), policy.Change.Key); len(destroyed) > 0 {
		words = append(words, "🔥 "+summary.Few(destroyed, 2))
	}
	if risks := summary.Risks(m.Run.Plan); len(risks) > 0 {
		words = append(words, "⚠️ "+summary.Few(each(risks, summary.Row.String), 1))
	}
	return strings.Join(words, " ")
}

func (m Merge) drawUnlisted(p *page) {
	reasons := m.reasons()
	m.drawReasons(p, "⏳ Left out for now", m.unlisted(), func(member policy.Member) string { return reasons[member.Run.Env] })
}

// reasons says, by environment, why Approve all leaves it out.
func (m Merge) reasons() map[string]string {
	reasons := map[string]string{}
	for _, left := range m.Listing.LeftOut {
		reasons[left.Env] = left.Why
	}
	return reasons
}

func (m Merge) drawProgress(p *page) {
	p.paragraph()
	for standing := policy.StandsApplying; standing <= policy.StandsGone; standing++ {
		if members := m.stands[standing]; len(members) > 0 {
			heading := bold(fmt.Sprintf("%d %s: ", len(members), standingWords[standing]))
			p.line(append([]span{heading}, m.names(members, max(p.most, 1))...)...)
		}
	}
	for _, press := range m.Merge.Presses[max(len(m.Merge.Presses)-linkedNames, 0):] {
		p.line(name("✓ " + press.String()))
	}
}
