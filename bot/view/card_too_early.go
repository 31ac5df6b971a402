package view

import (
	"fmt"

	"github.com/plangate/plangate/policy"
)

// tooEarlyCard is for a run that waits for the outputs which it reads.
var tooEarlyCard = []section{drawHeader, drawRequest, drawActed, drawAwaitedOutputs, drawSource, drawDecision, drawFooter}

// overtakenCard is for such a run once a newer one has started.
var overtakenCard = []section{drawOvertaken, drawActed, drawDecision}

// drawAwaitedOutputs quotes the error unless all is explained: it may be a mistake, which nobody should have to wait to see.
func drawAwaitedOutputs(p *page, v card) {
	failure := v.Run.Result.Failure
	p.paragraph()
	if len(v.Verdict.Awaited()) == 0 {
		p.line(bold("⏳ It waits its turn. "), plain(failure.Summary))
		p.quote(failure.Detail, 300)
		return
	}
	for _, f := range v.Verdict.Findings {
		if f.Topic == policy.TopicAfter {
			p.line(bold("⏳ "+f.Text+" "), link(v.links[f.Run], fmt.Sprintf("See run %d.", f.Run)))
		}
	}
	p.line(plain("It reads outputs that are not there yet, so it waits its turn."))
	if failure.Lacks == policy.LacksOutput {
		p.quote(failure.Detail, 300)
	}
}

func drawOvertaken(p *page, v card) {
	p.line(bold(v.Run.Env+" · waited its turn"), plain(" · It lacked the outputs that it reads, and is planned again on a new card."))
}
