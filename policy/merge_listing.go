package policy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// ApproveAll is the button of a merge's card. Each of its runs records it as an Approve that names its wave.
const ApproveAll Action = "approve_all"

// Listing is what one version of a merge's card offers to Approve all. The button quotes its ID, so a press
// covers what the presser saw, whatever the card has come to say since.
type Listing struct {
	Merge   int64     `json:"merge"`
	Wave    int       `json:"wave"`
	Runs    []Listed  `json:"runs"` // each after those that it waits for
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// Listed is a run as the card showed it.
type Listed struct {
	Env    string `json:"env"`
	Run    int64  `json:"run"`
	Digest string `json:"digest"`
}

// LeftOut is an environment that Approve all does not cover.
type LeftOut struct {
	Env string `json:"env"`
	Why string `json:"why"`
}

// ID is a hash of the listing.
func (l Listing) ID() string {
	text, _ := json.Marshal(l) // plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// Click is the listing's decision on one of its runs.
func (l Listing) Click(listed Listed, slack string) Click {
	return Click{Action: Approve, Run: listed.Run, Seen: listed.Digest, Slack: slack, Wave: l.Wave}
}

// List says what Approve all covers, given the runs whose plans the card shows in full.
func (m *Merge) List(members []Member, shown map[int64]bool) Listing {
	l := lister{listing: Listing{Merge: m.ID, Wave: m.Wave()}, shown: shown,
		byRun: map[int64]Member{}, writers: map[string]string{}, covered: map[int64]bool{}}
	for _, member := range members {
		l.byRun[member.Run.ID] = member
		if r := member.Run; r.State.Open() && r.Plan != nil && len(r.Plan.Outputs) > 0 {
			l.writers[r.Env] = r.Env
			l.writers[member.Gate.Env.StateLocation] = r.Env
		}
	}
	for _, member := range members {
		l.cover(member)
	}
	return l.listing
}

type lister struct {
	listing Listing
	shown   map[int64]bool
	byRun   map[int64]Member
	writers map[string]string // the environments whose outputs are about to change, by what Reads calls them
	covered map[int64]bool    // has each run that was looked at
}

// cover lists a member or leaves it out, once, and reports which.
func (l *lister) cover(m Member) bool {
	r := m.Run
	if covered, seen := l.covered[r.ID]; seen {
		return covered
	}
	l.covered[r.ID] = false
	var why string
	switch m.Standing() {
	case StandsFailed:
		why = "It failed."
	case StandsPlanning:
		why = "It had no plan yet."
	case StandsTooEarly:
		why = "It gets a plan when the outputs that it reads are there."
	case StandsApart:
		why = m.WhyApart()
	case StandsReady:
		why = l.whyNot(m)
	default:
		return false
	}
	if why != "" {
		l.listing.LeftOut = append(l.listing.LeftOut, LeftOut{Env: r.Env, Why: why})
		return false
	}
	l.covered[r.ID] = true
	l.listing.Runs = append(l.listing.Runs, Listed{Env: r.Env, Run: r.ID, Digest: r.Digest})
	return true
}

func (l *lister) whyNot(m Member) string {
	reads := m.Gate.Env.Reads
	for _, source := range slices.Concat(reads.Units, reads.States) {
		if writer := l.writers[source]; writer != "" && writer != m.Run.Env {
			return "It reads outputs that " + writer + " changes, so it is planned again after that."
		}
	}
	for _, id := range m.Verdict.Awaited() {
		switch first, ours := l.byRun[id]; {
		case !ours:
			return "It waits for an environment that has no run on this card."
		case first.Gate.Rules.Soak > 0:
			return "It waits for " + first.Run.Env + " to soak."
		case !l.cover(first) && !first.Run.onItsWay():
			return "It waits for " + first.Run.Env + ", which is left out."
		}
	}
	if !l.shown[m.Run.ID] {
		return "The card has no room for its plan."
	}
	return ""
}

// Press is what an Approve all approved.
type Press struct {
	By   string `json:"by"`
	Runs int    `json:"runs"`
}

func (p Press) String() string {
	return p.By + " approved " + count(p.Runs, "environment") + " with Approve all"
}

// Report tells the presser what was approved, and what was left out and why.
func (p Press) Report(leftOut []LeftOut) string {
	const mostReasons = 10
	text := "You approved " + count(p.Runs, "environment") + "."
	if p.Runs == 0 {
		text = "Nothing was approved."
	}
	var reasons []string
	sharing := map[string][]string{}
	for _, left := range leftOut {
		if sharing[left.Why] == nil {
			reasons = append(reasons, left.Why)
		}
		sharing[left.Why] = append(sharing[left.Why], left.Env)
	}
	unsaid := len(leftOut)
	for _, why := range reasons[:min(len(reasons), mostReasons)] {
		text += "\nLeft out " + sentence(sharing[why], "and") + ": " + why
		unsaid -= len(sharing[why])
	}
	if unsaid > 0 {
		text += "\nLeft out " + count(unsaid, "other") + ", whose cards say why."
	}
	return text
}
