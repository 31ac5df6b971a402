package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

const (
	// homeLimit is in bytes of JSON. Slack refuses a view past 250 kB.
	homeLimit = 230_000
	// homeGroup environments go in each block, of which a view has 100.
	homeGroup   = 25
	homeItems   = 200
	statusItems = 30
)

// Home draws the App Home tab: what waits for this person, then every environment.
func Home(user string, statuses []pipeline.Status, links Links) slack.HomeTabViewRequest {
	mine := slices.DeleteFunc(slices.Clone(statuses), func(s pipeline.Status) bool { return !waitsFor(user, s) })
	listed, counts := pipeline.Shortlist(statuses)
	for most := homeItems; ; most = min(most, len(statuses)) * 4 / 5 {
		p := &page{most: min(most, 100)}
		p.header("Waiting for you")
		list(p, mine, "", func(s pipeline.Status) []span {
			v := pipeline.View{Run: s.Last, Gate: s.Gate, Verdict: s.Gate.Judge(s.Last)}
			return append([]span{link(links[s.Last.ID], headline(v)), plain("  ")}, briefSource(s.Last)...)
		})
		if len(mine) == 0 {
			p.line(plain("Nothing."))
		}
		p.header("Environments")
		drawSharedStalls(p, statuses)
		drawCounts(p, counts)
		shown := listed[:min(most, len(listed))]
		for group := range slices.Chunk(shown, homeGroup) {
			bullets(p, group, func(s pipeline.Status) []span { return environmentLine(s, links) })
			p.paragraph()
		}
		if rest := len(statuses) - len(shown); rest > 0 {
			p.line(plainf("… and %d more. /plangate status ENV shows any of them.", rest))
		}
		p.paragraph()
		if text, _ := json.Marshal(p.blocks); len(text) <= homeLimit || most == 0 {
			return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: p.blocks}}
		}
	}
}

// RefusedHome is all that the tab holds for someone who is not a full member.
func RefusedHome(refusal policy.Refusal) []slack.Block {
	return fit(0, func(p *page) { p.line(plain(string(refusal))) })
}

func waitsFor(user string, s pipeline.Status) bool {
	return s.Last != nil && s.Last.State.Open() &&
		slices.ContainsFunc(s.Gate.Judge(s.Last).Called(s.Last), func(p policy.Person) bool { return p.Slack == user })
}

func drawCounts(p *page, counts string) {
	if counts != "" {
		p.line(plain(counts))
	}
}

// notes are the gate's, and the environment's own stalls that those leave out.
func notes(s pipeline.Status) []string {
	all := s.Gate.Notes()
	for _, stall := range s.Stalls {
		if stall.Env != "" && !stall.Noted() {
			all = append(all, stall.Text)
		}
	}
	return all
}

// drawSharedStalls says once what every environment's status has.
func drawSharedStalls(p *page, statuses []pipeline.Status) {
	if len(statuses) == 0 {
		return
	}
	for _, stall := range statuses[0].Stalls {
		if stall.Env == "" {
			p.line(plain("⚠️ "+clip(stall.Text, nameLimit)+" Since "), date(stall.Since))
		}
	}
}

func environmentLine(s pipeline.Status, links Links) []span {
	env := s.Gate.Env
	words := " · nothing settled"
	if env.Settled.Commit != "" {
		words = " · settled at " + policy.Short(env.Settled.Commit)
	}
	if len(env.Unapplied) > 0 {
		words += fmt.Sprintf(" · %d unapplied", len(env.Unapplied))
	}
	if drift := env.Drift; drift.Condition == policy.Clean {
		words += " · no drift found " + age(s.Gate.Now.Sub(drift.CheckedAt)) + " ago"
		if drift.Unchecked > 0 {
			words += " (" + count(drift.Unchecked, "task") + " not checked)"
		}
	} else if drift.Condition == "" {
		words += " · drift not checked"
	}
	for _, note := range notes(s) {
		words += " · ⚠️ " + clip(note, nameLimit)
	}
	if s.Last == nil || s.Last.State == policy.Applied || s.Last.State == policy.Unneeded {
		return []span{bold(env.Name), plain(words)}
	}
	state := standing(pipeline.View{Run: s.Last, Gate: s.Gate, Verdict: s.Gate.Judge(s.Last)})
	return []span{bold(env.Name), plain(" · " + strings.Join(state, ", ") + ": "), links.to(s.Last.ID), plain(words)}
}

// Overview answers /plangate status.
func Overview(statuses []pipeline.Status, links Links) Message {
	listed, counts := pipeline.Shortlist(statuses)
	return Message{Text: "Status", Blocks: fit(statusItems, func(p *page) {
		drawSharedStalls(p, statuses)
		drawCounts(p, counts)
		list(p, listed, ", in the app's Home tab", func(s pipeline.Status) []span { return environmentLine(s, links) })
	})}
}
