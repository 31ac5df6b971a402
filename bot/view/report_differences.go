package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// repair is a report's differences as the plan and preview that would put them right, so that a card's rows can tell them.
type repair struct {
	plan    policy.Plan
	preview policy.Preview
	names   []policy.Difference    // outputs and actions
	kinds   map[string]policy.Kind // by a row's key
	since   map[string]time.Time   // by a row's key
}

func repairOf(r *policy.Report) *repair {
	way := &repair{kinds: map[string]policy.Kind{}, since: map[string]time.Time{}}
	for _, d := range r.Standing() {
		var key string
		switch {
		case d.Task != nil:
			key = summary.TaskKey(*d.Task)
			way.preview.Changed = append(way.preview.Changed, *d.Task)
		case d.Change != nil:
			change := *d.Change
			change.UndoesDrift = false // that goes without saying here
			key = change.Key()
			way.kinds[key] = change.Kind()
			way.plan.Changes = append(way.plan.Changes, change)
		default:
			way.names = append(way.names, d)
		}
		if earlier, known := way.since[key]; !known || d.Since.Before(earlier) {
			way.since[key] = d.Since
		}
	}
	return way
}

// drawDifferences starts with what a repair would make worse, since the code, too, may be the worse of the two.
func drawDifferences(p *page, r *policy.Report) {
	way := repairOf(r)
	inTerraform := len(way.plan.Changes) + len(way.names)
	risks := summary.Risks(&way.plan)
	if inTerraform > 0 { // or else the list of tasks is next
		risks = append(risks, summary.RiskyTasks(&way.preview)...)
	}
	if len(risks) > 0 {
		p.paragraph()
		p.line(bold("⚠️ Risks of a repair"))
		listUpTo(p, p.grave, risks, inStatus, rowSpans)
	}
	if destroyed := summary.Destructive(&way.plan); len(destroyed) > 0 {
		p.paragraph()
		p.line(bold(fmt.Sprintf("🔥 A repair would destroy: %d", len(destroyed))))
		listUpTo(p, p.grave, way.dated(summary.Destroys(&way.plan, destroyed)), inStatus, asDrawn)
	}
	if inTerraform > 0 {
		p.paragraph()
		p.line(bold("Terraform  "), plain(count(inTerraform, "difference")))
		list(p, append(each(summary.Others(&way.plan), way.resourceLine), each(way.names, nameLine)...), inStatus, asDrawn)
	}
	if tasks := summary.Tasks(way.preview.Changed); len(tasks) > 0 {
		p.paragraph()
		p.line(bold("Ansible  "), plain(count(len(way.preview.Changed), "difference")))
		listUpTo(p, max(p.most, min(countGrave(tasks), p.grave)), way.dated(tasks), inStatus, asDrawn)
	}
	p.paragraph()
	if r.Unchecked > 0 {
		p.line(plainf("👁 Not checked: %s that check mode cannot predict.", count(r.Unchecked, "task")))
	}
	if r.Ignored > 0 {
		p.line(plainf("Left out by drift.ignore: %s.", count(r.Ignored, "difference")))
	}
}

// oldest says since when the first of a row's differences has stood.
func (way *repair) oldest(row summary.Row) []span {
	times := each(row.Keys, func(key string) time.Time { return way.since[key] })
	return []span{plain(", since "), date(slices.MinFunc(times, time.Time.Compare))}
}

func (way *repair) dated(rows []summary.Row) [][]span {
	return each(rows, func(row summary.Row) []span {
		return slices.Concat(each(row.Line, spanOf), way.oldest(row), rowSpansBelow(row))
	})
}

func (way *repair) resourceLine(row summary.Row) []span {
	since := way.oldest(row)
	key := row.Keys[0]
	switch kind := way.kinds[key]; {
	case len(row.Keys) > 1:
		return slices.Concat([]span{plainf("%d resources differ", len(row.Keys))}, since, []span{plain(". A repair would ")}, rowSpans(row))
	case kind == policy.Create:
		return append([]span{code(key), plain(" is missing")}, since...)
	case kind == policy.Update:
		return slices.Concat([]span{code(key), plain(" differs")}, since, []span{plain(". The repair:")}, rowSpansBelow(row))
	default:
		return slices.Concat([]span{code(key), plain(" differs")}, since, []span{plain(". A repair would ")}, rowSpans(row))
	}
}

func nameLine(d policy.Difference) []span {
	return []span{code(d.Name), plain(" differs, since "), date(d.Since)}
}
