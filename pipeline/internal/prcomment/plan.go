package prcomment

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy"
)

func (l *listing) plan(plan *policy.Plan, rules policy.DestroyRules) {
	l.line("Terraform: %s", plan.Totals())
	judged := map[policy.DestroyVerdict][]policy.Change{}
	for _, c := range plan.Changes {
		judged[rules.Judge(c)] = append(judged[rules.Judge(c)], c)
	}
	line := func(c policy.Change) string {
		if len(c.ForcedBy) > 0 {
			return fmt.Sprintf("%s %s, forced by: %s", c.Kind(), c.Key(), strings.Join(c.ForcedBy, ", "))
		}
		return fmt.Sprint(c.Kind(), " ", c.Key())
	}
	listed(l, "Would be stopped by destroy.never", judged[policy.Forbidden], line)
	listed(l, "Would be blocked until someone allows the destroy", judged[policy.Blocked], line)
	listed(l, "Would go ahead once approved", append(judged[policy.Preallowed], judged[policy.Harmless]...), line)
}
