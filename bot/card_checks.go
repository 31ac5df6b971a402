package bot

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy"
)

// drawGuardrails shows the first findings of each guardrail that has not passed, also once the glass is broken.
func drawGuardrails(p *page, run *policy.Run) {
	for _, g := range run.Guardrails {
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
func drawReview(p *page, run *policy.Run) {
	review := run.Review
	if review == nil {
		return
	}
	p.paragraph()
	switch compared := numbers(review.Compared); {
	case len(review.Differences) > 0:
		p.line(bold(fmt.Sprintf("🔀 %s from what reviewers saw on %s", count(len(review.Differences), "difference"), compared)))
		list(p, review.Differences, inThread, func(line string) []span { return []span{styled(line, 2*nameLimit, nil)} })
	case compared != "" && review.OtherCode && run.Preview != nil:
		p.line(plainf("🔀 The same changes as previewed on %s, but other commits have landed since, so what Ansible writes may differ.", compared))
	case compared != "":
		p.line(plainf("✓ as previewed on %s", compared))
	}
	if len(review.Unpreviewed) > 0 {
		p.line(plainf("🔀 Reviewers saw no preview of %s at its last commit.", numbers(review.Unpreviewed)))
	}
}

func numbers(pulls []int) string {
	var words []string
	for _, number := range pulls {
		words = append(words, fmt.Sprintf("#%d", number))
	}
	return few(words, 4)
}

// drawDropped is there because a rollback is not symmetric: Terraform removes what is dropped, and Ansible does not.
func drawDropped(p *page, preview *policy.Preview) {
	if len(preview.Dropped) == 0 {
		return
	}
	p.paragraph()
	p.line(bold("🗑 Dropped from the playbook: " + count(len(preview.Dropped), "task")))
	list(p, preview.Dropped, inThread, func(t policy.Task) []span { return []span{name(t.Name), name(" (" + t.File + ")")} })
	p.line(plain("What they put on the hosts stays there."))
}

func droppedNames(preview *policy.Preview) string {
	var names []string
	for _, t := range preview.Dropped {
		names = append(names, clip(strings.TrimSpace(t.Name), 80))
	}
	return few(names, 3)
}
