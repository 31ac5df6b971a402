package summary

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
)

// Gist is all that an approver has to read of a run with no destroy, risk or hold. It leaves out the names of the
// environment and its hosts, so runs that do the same have the same gist.
func Gist(run *policy.Run, verdict policy.Verdict) (rows []Row) {
	if plan := run.Plan; plan != nil {
		rows = slices.Concat(Titled("not in the plan: ", Provisioners(plan)), FailedChecks(plan), Others(plan), Kept(plan), Outputs(plan))
	}
	if preview := run.Preview; preview != nil {
		rows = slices.Concat(rows, anyHosts("Ansible changes: ", preview.Changed), anyHosts("not previewed: ", preview.Blind),
			Titled("dropped from the playbook: ", Dropped(preview.Dropped)))
		slices.SortStableFunc(rows, func(a, b Row) int { return trueFirst(a.Grave, b.Grave) })
	}
	for _, c := range run.Range {
		if c.Origin != policy.Merged && !c.Exempt {
			rows = append(rows, Row{Line: []Span{strong("accepted without a PR: "), code(policy.Short(c.SHA))}})
		}
	}
	for _, f := range verdict.Findings {
		if f.Level == policy.Warning {
			rows = append(rows, Row{Line: []Span{plain("⚠️ " + f.Text)}})
		}
	}
	return rows
}

// Titled puts a few words before each row.
func Titled(title string, rows []Row) []Row {
	for i := range rows {
		rows[i].Line = slices.Insert(rows[i].Line, 0, strong(title))
	}
	return rows
}

// anyHosts describes tasks by their files alone.
func anyHosts(title string, tasks []policy.Task) []Row {
	rows := taskRows(tasks, func(t policy.Task) Row { return Row{Line: []Span{plain(" (" + t.File + ")")}} })
	for i, row := range rows {
		rows[i] = Row{Line: row.Line, Grave: row.Grave}
	}
	return Titled(title, rows)
}

// Alike groups the members that bring the same commits, and whose gists and edits are the same. The smallest group is first.
func Alike(members []policy.Member) [][]policy.Member {
	groups := groupBy(members, func(m policy.Member) string {
		likeness := fmt.Appendf(nil, "%#v", Gist(m.Run, m.Verdict))
		for _, c := range m.Run.Range {
			likeness = fmt.Append(likeness, c.SHA)
		}
		if plan := m.Run.Plan; plan != nil { // a folded row does not give them all
			for _, c := range plan.Changes {
				likeness = fmt.Appendf(likeness, "%q%q", c.Key(), Edits(c))
			}
		}
		return string(likeness)
	})
	slices.SortStableFunc(groups, func(these, those []policy.Member) int { return len(these) - len(those) })
	return groups
}

// CreateAlike reports whether what the members of a group create has the same values. No card shows those.
func CreateAlike(group []policy.Member) bool {
	return len(groupBy(group, func(m policy.Member) (values string) {
		if plan := m.Run.Plan; plan != nil {
			for _, c := range plan.Changes {
				if c.Kind() == policy.Create {
					values += c.Values
				}
			}
		}
		return values
	})) == 1
}
