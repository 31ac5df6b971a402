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
	state := []string{StateWords(run, v.Verdict)}
	if by := approvedBy(v); by != "" {
		state = append(state, by)
	}
	if d, ok := run.Last(policy.BreakGlass); ok {
		state = append(state, "🚨 glass broken by "+d.By)
	}
	if acted := actedWords(run.Acted); acted != "" {
		state = append(state, "⚡ "+acted)
	}
	line := []span{links.to(run.ID), plain(" · "), date(cmp.Or(run.EndedAt, run.CreatedAt)), plain(" · " + strings.Join(state, ", "))}
	return slices.Concat(line, []span{plain(" · ")}, briefSource(run))
}
