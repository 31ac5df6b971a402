package view

import (
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// drawActed leads every card: it is the one part that has happened, whatever becomes of the run.
func drawActed(p *page, v card) { drawActs(p, v.Run, inThread) }

func drawActs(p *page, run *policy.Run, where string) {
	for _, group := range []struct {
		title string
		tasks []policy.Task
	}{
		{actsTitle(run.Acted.Preview) + " by the preview, with no approval", run.Acted.Preview},
		{actsTitle(run.Acted.Recheck) + " by the recheck, before the apply", run.Acted.Recheck},
	} {
		if len(group.tasks) > 0 {
			p.paragraph()
			p.line(bold(group.title))
			rowList(p, summary.Acts(group.tasks), where)
			p.paragraph()
		}
	}
	if unknown := run.Preview.EffectUnknown(); len(unknown) > 0 {
		p.paragraph()
		p.line(bold("⚡ Ran for real during the preview: "+count(len(unknown), "task")), plain(" (changes were not recorded)"))
		rowList(p, summary.Tasks(unknown), where)
		p.paragraph()
	}
}

func surely(t policy.Task) bool { return t.Changed }

func actsTitle(acted []policy.Task) string {
	if slices.ContainsFunc(acted, surely) {
		return "⚡ Already changed"
	}
	return "⚡ Possibly changed"
}

// actedWords is for a headline, and so has no name in it. It is empty if nothing acted.
func actedWords(acts policy.Acts) string {
	all := acts.All()
	check := "preview"
	switch {
	case len(all) == 0:
		return ""
	case len(acts.Preview) == 0:
		check = "recheck"
	case len(acts.Recheck) > 0:
		check = "preview and recheck"
	}
	return check + " " + madeChanges(all)
}

func madeChanges(acted []policy.Task) string {
	changes := slices.DeleteFunc(slices.Clone(acted), func(t policy.Task) bool { return !t.Changed })
	if len(changes) == 0 {
		return "may have made changes"
	}
	return "made " + count(len(changes), "change")
}

func mayHaveActed(run *policy.Run) bool {
	return len(run.Acted.All())+len(run.Preview.EffectUnknown()) > 0
}

// nothingApplied is a sentence without its stop.
func nothingApplied(run *policy.Run) string {
	if mayHaveActed(run) {
		return "No apply ran, but what check_mode: false tasks did is not undone"
	}
	return "Nothing was applied"
}

// actedEntry is edited as more comes to light, which the files of a thread cannot be.
func actedEntry(run *policy.Run) []Entry {
	words := actedWords(run.Acted)
	if words == "" {
		return nil
	}
	return []Entry{{Name: "acted", Message: say(run.Env+" · "+words, func(p *page) {
		drawActs(p, run, ": plangate show has them all")
		p.line(plain("A task with check_mode: false runs for real in every check. If it is a command that only reads, give it changed_when: false."))
	})}}
}
