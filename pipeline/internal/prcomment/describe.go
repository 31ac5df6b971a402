package prcomment

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// describe returns all that there is to say of one environment, however little of it fits.
func describe(t *policy.PullPreview, rules policy.DestroyRules) (sections []summary.Section) {
	if len(t.Acted) > 0 {
		sections = append(sections, summary.List("ALREADY CHANGED by previewing this pull request", summary.Acts(t.Acted)))
	}
	if t.Unaffected {
		sections = append(sections, summary.Section{Title: "This no longer changes the environment."})
	}
	subject := summary.Subject{Plan: t.Plan, Fates: fates(t.Plan, rules), Preview: t.Preview, Acted: t.Acted}
	sections = slices.Concat(sections, failure(t.Failure), subject.Dangers(), subject.Rest())
	if warnings := t.Warnings(); len(warnings) > 0 {
		sections = append(sections, summary.List("Warnings", summary.Lines(warnings)))
	}
	for _, g := range t.Guardrails {
		sections = append(sections, summary.Guardrail("Guardrail ", g))
	}
	return sections
}

func failure(f *policy.Failure) []summary.Section {
	switch {
	case f == nil:
		return nil
	case f.ByDesign:
		return []summary.Section{{Title: "The preview was skipped. " + f.Summary, Quote: f.Detail}}
	default:
		return []summary.Section{
			{Title: fmt.Sprintf("The preview failed (%s). %s", f.Layer, f.Summary), Quote: f.Detail},
			{Title: "It is tried again at the next push."},
		}
	}
}

func fates(plan *policy.Plan, rules policy.DestroyRules) []summary.Fate {
	if plan == nil {
		return nil
	}
	judged := map[policy.DestroyVerdict][]policy.Change{}
	for _, c := range plan.Changes {
		verdict := rules.Judge(c)
		judged[verdict] = append(judged[verdict], c)
	}
	return []summary.Fate{
		{Title: "Would be stopped by destroy.never", Changes: judged[policy.Forbidden]},
		{Title: "Would be blocked until someone allows the destroy", Changes: judged[policy.Blocked]},
		{Title: "Would be destroyed, as destroy.allow permits", Changes: judged[policy.Preallowed]},
	}
}
