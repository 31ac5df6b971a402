package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const (
	mergeItems = 8
	// approveAllBlock starts the id of the block that has the button.
	approveAllBlock = "approve-all-"
)

// Merge is a merge's card before it is drawn: who goes where, and so what Approve all covers.
type Merge struct {
	pipeline.MergeView
	Listing policy.Listing

	stands  map[policy.Standing][]policy.Member
	groups  [][]policy.Member // of those in the listing, the smallest first
	commits []policy.Commit   // of the run that brings the fewest
	links   Links
}

// SortMerge lays a merge out. Approve all covers only the groups whose gist the card has room for, in full.
func SortMerge(v pipeline.MergeView) Merge {
	m := Merge{MergeView: v, stands: map[policy.Standing][]policy.Member{}}
	all := map[int64]bool{}
	for _, member := range v.Members {
		standing := member.Standing()
		m.stands[standing] = append(m.stands[standing], member)
		all[member.Run.ID] = true
		if own := member.Run.Range; len(own) > 0 && (m.commits == nil || len(own) < len(m.commits)) {
			m.commits = own
		}
	}
	m.Listing = v.Merge.List(v.Members, m.roomFor(m.listed(v.Merge.List(v.Members, all))))
	m.groups = summary.Alike(m.listed(m.Listing))
	return m
}

func (m Merge) listed(l policy.Listing) []policy.Member {
	byRun := map[int64]policy.Member{}
	for _, member := range m.stands[policy.StandsReady] {
		byRun[member.Run.ID] = member
	}
	return each(l.Runs, func(listed policy.Listed) policy.Member { return byRun[listed.Run] })
}

// Odd returns the runs that can be approved, but not with many others, so that people will want their own cards first.
func (m Merge) Odd() (runs []int64) {
	for _, group := range m.groups {
		if len(group) <= linkedNames {
			runs = append(runs, each(group, runOf)...)
		}
	}
	unlisted := m.unlisted()
	return append(runs, each(unlisted[:min(len(unlisted), mergeItems)], runOf)...)
}

func runOf(m policy.Member) int64  { return m.Run.ID }
func envOf(m policy.Member) string { return m.Run.Env }

// unlisted returns those that Approve all leaves out for no fault of their own.
func (m Merge) unlisted() []policy.Member {
	listed := map[int64]bool{}
	for _, l := range m.Listing.Runs {
		listed[l.Run] = true
	}
	return slices.DeleteFunc(slices.Clone(m.stands[policy.StandsReady]), func(member policy.Member) bool { return listed[member.Run.ID] })
}

// Card draws the merge. links has the cards in its thread.
func (m Merge) Card(links Links) Message {
	m.links = links
	metadata := &slack.SlackMetadata{EventType: "plangate_merge", EventPayload: map[string]any{"merge": m.Merge.ID, "commit": m.Merge.Head}}
	return Message{Text: m.headline(), Metadata: metadata, Blocks: fit(mergeItems, func(p *page) {
		m.holdBackDecision(p)
		p.header(m.headline())
		m.drawSource(p)
		m.drawFailed(p)
		m.drawApart(p)
		m.drawUnlisted(p)
		for _, group := range m.groups {
			m.drawGroup(p, group)
		}
		m.drawProgress(p)
		p.drawHeldBack(false)
		p.small(fmt.Sprintf("merge %d · each environment has its own card in the thread", m.Merge.ID))
	})}
}

func (m Merge) headline() string {
	has := func(standings ...policy.Standing) bool {
		return slices.ContainsFunc(standings, func(s policy.Standing) bool { return len(m.stands[s]) > 0 })
	}
	words := "ended"
	switch {
	case has(policy.StandsApplying, policy.StandsQueued):
		words = "applying"
	case has(policy.StandsPlanning):
		words = "planning"
	case has(policy.StandsReady, policy.StandsApart):
		words = "waiting for approval"
	case has(policy.StandsTooEarly):
		words = "waiting for outputs"
	case has(policy.StandsFailed, policy.StandsGone):
	case has(policy.StandsApplied):
		words = "applied"
	default:
		words = "nothing to apply"
	}
	if failed := len(m.stands[policy.StandsFailed]); failed > 0 {
		words += fmt.Sprintf(" · %d failed", failed)
	}
	return count(len(m.Members), "environment") + " · " + words
}

// standingWords follow a number or a list of names.
var standingWords = []string{
	policy.StandsFailed:   "failed",
	policy.StandsApart:    "to decide one by one",
	policy.StandsReady:    "to approve",
	policy.StandsApplying: "applying",
	policy.StandsQueued:   "queued",
	policy.StandsPlanning: "planning",
	policy.StandsTooEarly: "waiting for another's outputs",
	policy.StandsApplied:  "applied",
	policy.StandsUnneeded: "with nothing to apply",
	policy.StandsGone:     "superseded, discarded or expired",
}

func (m Merge) tally() string {
	var parts []string
	for standing, words := range standingWords {
		if n := len(m.stands[policy.Standing(standing)]); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", words))
		}
	}
	return strings.Join(parts, " · ")
}

func (m Merge) drawSource(p *page) {
	p.line(briefSource(&policy.Run{Range: m.commits})...)
	if len(m.Members) > 0 {
		p.line(name(m.Members[0].Run.Repo+" · "), code(policy.Short(m.Merge.Head)))
	}
	p.line(plain(m.tally()))
	if failures := m.Merge.Failures; len(failures) > 0 && len(m.Merge.Presses) > 0 && len(m.stands[policy.StandsQueued]) == 0 {
		p.line(bold("🛑 Approve all stopped when "), m.links.to(failures[len(failures)-1]), bold(" failed."),
			plain(" What had not started needs approving again."))
	}
}

// Mentions reports whether the card mentions all those of the merge's last call.
func (m Merge) Mentions() bool {
	calls := m.Merge.Calls
	mentioned := each(m.needed(), func(p policy.Person) string { return p.Slack })
	left := func(id string) bool { return !slices.Contains(mentioned, id) }
	return len(calls) > 0 && !slices.ContainsFunc(calls[len(calls)-1].People, left)
}

// needed is empty until the approvers are called, so that they are notified once.
func (m Merge) needed() (people []policy.Person) {
	if len(m.Merge.Calls) == 0 {
		return nil
	}
	for _, member := range m.Members {
		for _, person := range member.Verdict.Called(member.Run) {
			if !slices.ContainsFunc(people, func(known policy.Person) bool { return known.Slack == person.Slack }) {
				people = append(people, person)
			}
		}
	}
	return people
}

func (m Merge) holdBackDecision(p *page) {
	var lines [][]span
	if people := m.needed(); len(people) > 0 {
		lines = append(lines, append([]span{bold("Needs approval:")}, mentions(people)...))
	}
	covered := len(m.Listing.Runs)
	if covered > 0 {
		lines = append(lines, []span{plain(m.coverWords())})
	}
	height := 0
	for _, line := range lines {
		height += heightOf(line)
	}
	p.keepOnFirstScreen(height, func(p *page, moreBelow bool) {
		p.paragraph()
		for _, line := range lines {
			p.line(line...)
		}
		if covered == 0 {
			return
		}
		id := m.Listing.ID()
		button := slack.NewButtonBlockElement(string(policy.ApproveAll), id, label("Approve all")).WithStyle(slack.StylePrimary)
		words := fmt.Sprintf("%s They apply %d at a time, and the rest stop at the first failure.", m.coverWords(), policy.AtOnce)
		title := label("Approve " + count(covered, "environment") + "?")
		button.Confirm = slack.NewConfirmationBlockObject(title, label(words), label("Approve"), label("Back"))
		p.block(slack.NewActionBlock(approveAllBlock+id, button))
		if moreBelow {
			p.small("↓ The card goes on, with all that Approve all covers.")
		}
	})
}

func (m Merge) coverWords() string {
	words := "Approve all covers " + count(len(m.Listing.Runs), "environment")
	if n := len(m.Listing.LeftOut); n > 0 {
		words += fmt.Sprintf(", and leaves out %d", n)
	}
	return words + "."
}
