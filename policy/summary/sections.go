package summary

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Subject is what the tools said of a run or a pull request. Plan and Preview may be nil.
type Subject struct {
	Plan    *policy.Plan
	Fates   []Fate // all of the plan's destructive changes
	Preview *policy.Preview
	Acted   []policy.Task // what that preview did for real
}

// Fate is some destructive changes, under a title that says what becomes of them.
type Fate struct {
	Title   string
	Changes []policy.Change
}

// Section is one part of a description.
type Section struct {
	Title   string
	Total   int    // of what its rows tell, and 0 for a section that is no list
	Quote   string // code, or a tool's own words
	Rows    []Row
	Omitted int  // rows that were never stored
	Grave   bool // it gives way last where there is no room
}

// List makes a section with one row for each thing.
func List(title string, rows []Row) Section {
	return Section{Title: title, Total: len(rows), Rows: rows}
}

// Dangers is how a description starts: the totals, and then the worst.
func (s Subject) Dangers() []Section {
	var sections []Section
	if s.Plan != nil {
		sections = append(sections, Section{Title: "Terraform: " + s.Plan.Totals()})
	}
	if s.Preview != nil {
		sections = append(sections, Section{Title: "Ansible: " + s.Prediction(), Quote: s.Preview.Error})
	}
	lists := []Section{{Title: "Risks", Total: CountRisks(s.Plan), Rows: Risks(s.Plan), Grave: true}}
	var destroyed []policy.Change
	for _, fate := range s.Fates {
		lists = append(lists, Section{Title: fate.Title, Total: len(fate.Changes), Rows: Destroys(s.Plan, fate.Changes), Grave: true})
		destroyed = append(destroyed, fate.Changes...)
	}
	risky := RiskyTasks(s.Preview)
	for i := range risky { // Rest has those
		risky[i].Aside = nil
		risky[i].Diff = ""
	}
	lists = append(lists,
		Section{Title: RenameAdvice, Quote: strings.Join(MovedBlocks(destroyed), "\n")},
		Section{Title: "Risky tasks", Total: len(risky), Rows: risky, Grave: true})
	return append(sections, withoutEmpty(lists)...)
}

// Rest is all that follows Dangers.
func (s Subject) Rest() []Section {
	var sections []Section
	if s.Plan != nil {
		sections = planSections(s.Plan)
	}
	if s.Preview != nil {
		sections = append(sections, playbookSections(s.Preview)...)
	}
	return withoutEmpty(sections)
}

func planSections(plan *policy.Plan) []Section {
	harmless := slices.DeleteFunc(slices.Clone(plan.Changes), policy.Change.Destructive)
	return []Section{
		{Title: "Provisioners, of which the plan says nothing", Total: len(plan.Provisioners), Rows: Provisioners(plan)},
		List("Failing check blocks", FailedChecks(plan)),
		{Title: "Changes that destroy nothing", Total: len(harmless) + len(plan.Invocations), Rows: Others(plan)},
		List("Outputs", Outputs(plan)),
		List("Not reset by the provider", Kept(plan)),
	}
}

func playbookSections(preview *policy.Preview) []Section {
	leftOut := List("Hosts left out, so not previewed", Lines(preview.LeftOut))
	leftOut.Quote = preview.WhyLeftOut
	return []Section{
		leftOut,
		List("Ansible tasks that will change", Tasks(preview.Changed)),
		List("Blind spots", BlindSpots(preview.Blind)),
		List("Failed, and stopped the preview", Tasks(preview.Failed)),
		List("Never reached, so the real run may do any of this", Tasks(preview.Unreached)),
		List("Ran for real during the preview", Tasks(preview.EffectUnknown())),
		List("Ran for real during the preview, and reported no change", Tasks(preview.Reads())),
		List("Dropped from the playbook, and not undone on the hosts", Dropped(preview.Dropped)),
	}
}

func withoutEmpty(sections []Section) []Section {
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Rows) == 0 && s.Quote == "" })
}

// Guardrail describes a guardrail, or a check of a verification.
func Guardrail(title string, g policy.Guardrail) Section {
	section := Section{Title: title + g.Name + ": " + g.Verdict(), Quote: g.Error, Omitted: max(g.Total-len(g.Violations), 0)}
	for _, violation := range g.Violations {
		section.Rows = append(section.Rows, Row{Line: []Span{plain(violation.String())}})
	}
	return section
}

// Lines makes a row of each text.
func Lines(texts []string) (rows []Row) {
	for _, text := range texts {
		rows = append(rows, Row{Line: []Span{plain(text)}})
	}
	return rows
}
