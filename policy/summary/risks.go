package summary

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
)

type placedRisk struct {
	policy.Risk
	address string
}

// Risks says what a plan makes worse, a sentence a row. The gravest comes first, and what is certain before what may be.
func Risks(plan *policy.Plan) (rows []Row) {
	if plan == nil {
		return nil
	}
	var risks []placedRisk
	for _, c := range plan.Changes {
		for _, risk := range c.Risks {
			risks = append(risks, placedRisk{risk, c.Key()})
		}
	}
	slices.SortStableFunc(risks, func(a, b placedRisk) int { return a.Compare(b.Risk) })
	for _, alike := range groupBy(risks, func(r placedRisk) string { return r.Text }) {
		if len(alike) >= fewestToFold {
			rows = append(rows, foldedRisk(alike))
			continue
		}
		for _, risk := range alike {
			rows = append(rows, Row{Line: []Span{code(risk.address), strong(" " + risk.Text)}})
		}
	}
	return rows
}

func foldedRisk(alike []placedRisk) Row {
	addresses := make([]string, len(alike))
	for i, risk := range alike {
		addresses[i] = risk.address
	}
	line := []Span{plain(fmt.Sprintf("Each of %d resources", len(alike))), strong(" " + alike[0].Text)}
	return Row{Line: line, Details: []string{Few(addresses, 3)}}
}

// CountRisks counts what Risks tells, however it folds them.
func CountRisks(plan *policy.Plan) (n int) {
	if plan != nil {
		for _, c := range plan.Changes {
			n += len(c.Risks)
		}
	}
	return n
}
