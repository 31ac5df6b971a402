package view

import (
	"fmt"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// drawGuardrails shows the first findings of each guardrail that has not passed, also once the glass is broken.
func drawGuardrails(p *page, v card) {
	for _, g := range v.Run.Guardrails {
		if g.Outcome == policy.GuardrailPassed {
			continue
		}
		p.paragraph()
		p.line(bold("🛑 Guardrail "+clip(g.Name, nameLimit)+": "), plain(g.Verdict()))
		p.quote(g.Error, 60*(p.most+1))
		shown := min(len(g.Violations), p.most, 3)
		list(p, g.Violations[:shown], "", func(o policy.Violation) []span {
			if o.File == "" {
				return []span{styled(o.Text, 2*nameLimit, nil)}
			}
			return []span{code(o.Place()), styled(" "+o.Text, 2*nameLimit, nil)}
		})
		if g.Total > shown {
			p.line(plainf("… and %d more%s", g.Total-shown, inThread))
		}
	}
}

// drawReview sets the run against what was shown on its pull requests.
func drawReview(p *page, v card) {
	review := v.Run.Review
	if review == nil {
		return
	}
	p.paragraph()
	compared := numbers(review.Compared)
	switch {
	case len(review.Differences) > 0:
		p.line(bold(fmt.Sprintf("🔀 %s from what reviewers saw on %s", count(len(review.Differences), "difference"), compared)))
		list(p, review.Differences, inThread, func(line string) []span { return []span{styled(line, 2*nameLimit, nil)} })
	case compared != "" && review.OtherCode && v.Run.Preview != nil:
		p.line(plainf("🔀 The same changes as previewed on %s, but other commits have landed since, so what Ansible writes may differ.", compared))
	case compared != "":
		p.line(plainf("✓ as previewed on %s", compared))
	}
	if len(review.Unpreviewed) > 0 {
		p.line(plainf("🔀 Reviewers saw no preview of %s at its last commit.", numbers(review.Unpreviewed)))
	}
}

func numbers(pulls []int) string {
	return summary.Few(each(pulls, func(number int) string { return fmt.Sprintf("#%d", number) }), 4)
}
