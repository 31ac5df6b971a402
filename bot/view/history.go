package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// HistoryItems is how many runs History shows.
const HistoryItems = 10

// History answers /plangate history.
func History(env string, runs []pipeline.View, links Links) Message {
	return Message{Text: "History", Blocks: fit(HistoryItems, func(p *page) {
		p.line(bold(env), plain(" · its newest runs"))
		if len(runs) == 0 {
			p.line(plain("None yet."))
		}
		list(p, runs, "", func(v pipeline.View) []span { return historyLine(v, links) })
	})}
}

func historyLine(v pipeline.View, links Links) []span {
	run := v.Run
	state := standing(v)
	if run.Request.Special() { // its source says so, and who asked
		state = slices.DeleteFunc(state, func(words string) bool { return words == requestWords(run) })
	}
	if by := approvedBy(v); by != "" {
		state = slices.Insert(state, 1, by)
	} else if _, released := run.Last(policy.Released); released {
		state = slices.Insert(state, 1, clickless(run))
	}
	if d, ok := run.Last(policy.BreakGlass); ok {
		state[slices.Index(state, glassBroken)] = "🚨 " + glassBroken + " by " + d.By
	}
	if withoutPull(v) {
		state = append(state, acceptedWithoutPull)
	}
	line := []span{links.to(run.ID), plain(" · "), date(cmp.Or(run.EndedAt, run.CreatedAt)), plain(" · " + strings.Join(state, ", "))}
	return slices.Concat(line, []span{plain(" · ")}, briefSource(run))
}
