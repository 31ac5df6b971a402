package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// mostAnswers is how many contributors one dialog asks about. The next press asks about the rest.
const mostAnswers = 20

func drawIdentify(p *page, v pipeline.View) {
	p.line(bold("Who wrote these commits?"))
	p.line(plain("Type the GitHub login of someone on the team, or nobody for a bot or an outsider. The answer is remembered and audited."))
	p.line(plain("You and the person you name then count as authors of these commits, and neither can approve them."))
	unknown := v.Verdict.Unknown
	for _, u := range unknown[:min(len(unknown), mostAnswers)] {
		p.paragraph()
		p.line(code(u.Who.String()), name(" in "+summary.Few(each(u.Commits, policy.Short), 3)))
		field := input(u.ID, "Login, or nobody", false)
		field.Optional = len(unknown) > 1
		p.block(field)
	}
}

// ReadAnswers returns what was typed, and what is wrong with it by input.
func ReadAnswers(gate policy.Gate, state *slack.ViewState) (answers []policy.Answer, mistakes map[string]string) {
	mistakes = map[string]string{}
	ids := slices.Sorted(maps.Keys(state.Values))
	for _, id := range ids {
		typed := strings.TrimSpace(state.Values[id][id].Value)
		if typed == "" {
			continue
		}
		if _, err := gate.Named(typed); err != nil {
			mistakes[id] = "Nobody in plangate's people has that GitHub login. Check it, or type nobody."
		}
		answers = append(answers, policy.Answer{ID: id, Login: typed})
	}
	if len(answers) == 0 && len(ids) > 0 {
		mistakes[ids[0]] = "Answer for at least one contributor."
	}
	return answers, mistakes
}
