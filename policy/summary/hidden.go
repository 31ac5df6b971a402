package summary

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Provisioners says which commands the apply will run. The instances of a resource share a row.
func Provisioners(plan *policy.Plan) (rows []Row) {
	same := func(p policy.Provisioner) string {
		p.Address = policy.ResourceOf(p.Address)
		return fmt.Sprintf("%#v", p)
	}
	for _, alike := range groupBy(plan.Provisioners, same) {
		p := alike[0]
		event := " when it creates "
		if p.AtDestroy {
			event = " when it destroys "
		}
		row := Row{Line: []Span{plain(p.Type + event), code(p.Address)}}
		if len(alike) > 1 {
			row.Line = append(row.Line, plain(fmt.Sprintf(" and %d more", len(alike)-1)))
		}
		row.Line = append(row.Line, plain(":"))
		for line := range strings.Lines(p.Command) {
			if line = strings.TrimSpace(line); line != "" {
				row.Details = append(row.Details, line)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// FailedChecks says which check blocks do not hold.
func FailedChecks(plan *policy.Plan) (rows []Row) {
	for _, check := range plan.FailedChecks {
		row := Row{Line: []Span{code(check.Address), plain(" fails")}}
		if check.Message != "" {
			row.Line = append(row.Line, plain(": "+check.Message))
		}
		rows = append(rows, row)
	}
	return rows
}

// Kept says which values stay, though the code no longer sets them.
func Kept(plan *policy.Plan) (rows []Row) {
	for _, kept := range plan.Kept {
		stays := "its old value stays"
		if kept.Value != "" {
			stays += ": " + kept.Value
		}
		rows = append(rows, Row{Line: []Span{code(kept.Address), plain(" no longer sets "), code(kept.Attribute), plain(", but " + stays)}})
	}
	return rows
}
