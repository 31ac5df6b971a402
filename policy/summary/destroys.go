package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// mostInstances of one resource have a row each. More would push other resources out of sight.
const mostInstances = 5

// Destructive returns the changes that destroy something. plan may be nil.
func Destructive(plan *policy.Plan) []policy.Change {
	if plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(c policy.Change) bool { return !c.Destructive() })
}

// Destroys describes some of a plan's destructive changes: the causes of cascades, then what loses data, then the rest.
func Destroys(plan *policy.Plan, changes []policy.Change) (rows []Row) {
	if len(changes) == 0 {
		return nil
	}
	followers := map[string]int{}
	for _, c := range changes {
		followers[c.CausedBy]++
	}
	told := map[string]bool{}
	for _, c := range plan.Changes { // a cause may itself be harmless, or allowed
		if n := followers[c.Address]; n > 0 && c.Deposed == "" {
			rows = append(rows, cascade(c, n))
			told[c.Key()] = true
		}
	}
	rest := slices.DeleteFunc(slices.Clone(changes), func(c policy.Change) bool { return told[c.Key()] })
	slices.SortStableFunc(rest, func(a, b policy.Change) int {
		return cmp.Or(
			trueFirst(a.Kind() == policy.Unknown, b.Kind() == policy.Unknown),
			trueFirst(loss(a) != "", loss(b) != ""),
			trueFirst(a.CausedBy == "", b.CausedBy == ""),
			trueFirst(a.Kind() == policy.Delete, b.Kind() == policy.Delete))
	})
	sameFate := func(c policy.Change) string {
		return fmt.Sprint(verb(c), policy.ResourceOf(c.Address), c.Loss.Data, c.Loss.Snapshot, c.RenamedTo != "")
	}
	for _, instances := range groupBy(rest, sameFate) {
		if len(instances) > mostInstances {
			rows = append(rows, instancesRow(instances))
			continue
		}
		for _, c := range instances {
			row := Change(c)
			if c.CausedBy != "" && len(c.ForcedBy) > 0 && row.Loss == "" { // its cause has said why
				row.Line = row.Line[:2]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func cascade(cause policy.Change, followers int) Row {
	row := Change(cause)
	if cause.Kind() == policy.Replace {
		row.Line = slices.Concat([]Span{code(cause.Key()), strong(" is replaced")}, because(cause), driftMark(cause))
		row.Line = append(row.Line, strong(fmt.Sprintf(", and %d more with it", followers)))
	} else {
		row.Line = append(row.Line, strong(fmt.Sprintf(", which replaces %d more", followers)))
	}
	return row
}

func instancesRow(instances []policy.Change) Row {
	all := instances[0]
	all.Loss.Hosts = nil
	for _, c := range instances {
		all.Loss.Hosts = append(all.Loss.Hosts, c.Loss.Hosts...)
	}
	line := []Span{strong(fmt.Sprintf("%s %d × ", verb(all), len(instances))), code(policy.ResourceOf(all.Address))}
	keys := keysOf(instances)
	return Row{Line: append(line, because(all)...), Loss: loss(all), Details: []string{Few(keys, 2)}, Keys: keys}
}

var reasons = map[string]string{
	"replace_because_tainted": " because it is tainted",
	"replace_by_request":      " because that was asked for",
	"replace_by_triggers":     " because of its replace_triggered_by",
}

func because(c policy.Change) []Span {
	if len(c.ForcedBy) > 0 {
		return []Span{plain(" because "), code(Few(c.ForcedBy, 3)), plain(" changed")}
	}
	if reason, known := reasons[c.Reason]; known {
		return []Span{plain(reason)}
	}
	return nil
}

func loss(c policy.Change) string {
	var sentences []string
	if c.Loss.Data != "" {
		sentences = append(sentences, "This "+c.Loss.Data+" holds data, which is lost.")
	}
	switch c.Loss.Snapshot {
	case policy.SnapshotTaken:
		sentences = []string{"This " + c.Loss.Data + " holds data. A final snapshot is taken first."}
	case policy.SnapshotSkipped:
		sentences = append(sentences, "No final snapshot is taken.")
	}
	switch hosts := Few(c.Loss.Hosts, 6); {
	case hosts == "":
	case c.Kind() == policy.Replace:
		sentences = append(sentences, "It wipes "+hosts+": the playbook restores the configuration, and not the data.")
	default:
		sentences = append(sentences, "It removes "+hosts+", with all that is stored there.")
	}
	return strings.Join(sentences, " ")
}

// MovedBlocks returns the code that would keep the objects that look renamed.
func MovedBlocks(changes []policy.Change) (blocks []string) {
	for _, c := range changes {
		if c.RenamedTo != "" {
			blocks = append(blocks, fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}", c.Address, c.RenamedTo))
		}
	}
	return blocks
}

// RenameAdvice leads up to MovedBlocks.
const RenameAdvice = "If that is a rename, merge this, and nothing is destroyed for it:"
