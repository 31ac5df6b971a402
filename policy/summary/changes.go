package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// fewestToFold is how many updates or risks have to be alike before one row for all says more than a row for each.
const fewestToFold = 3

// byGravity is the order of the kinds that destroy nothing.
var byGravity = []policy.Kind{policy.Forget, policy.Update, policy.Import, policy.Move, policy.Create}

// Others describes the changes that destroy nothing, with like ones in one row, so that a long plan hides only the mildest.
func Others(plan *policy.Plan) (rows []Row) {
	changes := slices.DeleteFunc(slices.Clone(plan.Changes), policy.Change.Destructive)
	var groups [][]policy.Change
	for _, alike := range groupBy(changes, likeness) {
		if len(alike) > mostInstances || len(alike) >= fewestToFold && alike[0].Kind() == policy.Update {
			groups = append(groups, alike)
		} else {
			groups = slices.AppendSeq(groups, slices.Chunk(alike, 1))
		}
	}
	slices.SortStableFunc(groups, func(these, those []policy.Change) int {
		return cmp.Or(compareGravity(these[0], those[0]), cmp.Compare(len(these), len(those)))
	})
	for _, group := range groups {
		rows = append(rows, foldedRow(group))
	}
	for _, address := range plan.Invocations {
		rows = slices.Insert(rows, 0, Row{Line: []Span{strong("invoke "), code(address)}, Keys: []string{address}})
	}
	return rows
}

// Outputs describes the outputs that change.
func Outputs(plan *policy.Plan) (rows []Row) {
	for _, output := range plan.Outputs {
		rows = append(rows, Row{Line: []Span{plain(output.Action + " output "), code(output.Name)}})
	}
	return rows
}

func compareGravity(a, b policy.Change) int {
	return cmp.Or(
		trueFirst(len(a.Risks) > 0, len(b.Risks) > 0),
		trueFirst(a.UndoesDrift, b.UndoesDrift),
		trueFirst(onlyTags(a) == nil, onlyTags(b) == nil),
		cmp.Compare(slices.Index(byGravity, a.Kind()), slices.Index(byGravity, b.Kind())))
}

// likeness is equal for changes that one row can tell.
func likeness(c policy.Change) string {
	var what []string
	switch tags := onlyTags(c); {
	case c.Kind() != policy.Update:
		what = []string{policy.TypeOf(c.Address)}
	case tags != nil:
		what = tags
	default:
		what = Edits(c)
	}
	return fmt.Sprintf("%s %q %t %t", verb(c), what, c.UndoesDrift, len(c.Risks) > 0)
}

func foldedRow(alike []policy.Change) Row {
	first := alike[0]
	if len(alike) == 1 {
		return Change(first)
	}
	details := Edits(first)
	if slices.ContainsFunc(alike, func(c policy.Change) bool { return !slices.Equal(Edits(c), details) }) {
		details = nil
		if tags := onlyTags(first); tags != nil {
			details = []string{"tag " + Few(tags, 3)}
		}
	}
	row := Row{Line: []Span{plain(fmt.Sprintf("%s %d resources", verb(first), len(alike)))}, Keys: keysOf(alike)}
	if first.Kind() != policy.Update {
		row.Line = append(row.Line, plain(" of type "), code(policy.TypeOf(first.Address)))
	}
	if len(details) > 0 {
		row.Line = append(row.Line, plain(": "+details[0]))
		row.Details = details[1:]
	}
	row.Line = append(row.Line, driftMark(first)...)
	row.Details = append(row.Details, Few(row.Keys, 2))
	return row
}

func keysOf(changes []policy.Change) []string {
	keys := make([]string, len(changes))
	for i, c := range changes {
		keys[i] = c.Key()
	}
	return keys
}

// Change describes one change, whatever its kind.
func Change(c policy.Change) Row {
	row := Row{Line: []Span{plain(verb(c) + " "), code(c.Key())}, Details: Edits(c), Loss: loss(c), Keys: []string{c.Key()}}
	if c.Destructive() {
		row.Line[0].Style = Strong
		row.Line = append(row.Line, because(c)...)
	}
	if c.PreviousAddress != "" {
		row.Line = append(row.Line, plain(", which was "), code(c.PreviousAddress))
	}
	if c.RenamedTo != "" {
		row.Line = append(row.Line, plain(", which looks renamed to "), code(c.RenamedTo))
	}
	row.Line = append(row.Line, driftMark(c)...)
	return row
}

func verb(c policy.Change) string {
	switch kind := c.Kind(); {
	case kind == policy.Unknown:
		return strings.Join(c.Actions, "+") + " (unknown)"
	case c.Importing && kind != policy.Import:
		return "import and " + string(kind)
	default:
		return string(kind)
	}
}

func driftMark(c policy.Change) []Span {
	switch {
	case !c.UndoesDrift:
		return nil
	case c.Kind() == policy.Create:
		return []Span{strong(" · undoes drift"), plain(": deleted outside Terraform")}
	default:
		return []Span{strong(" · undoes drift"), plain(": changed outside Terraform")}
	}
}
