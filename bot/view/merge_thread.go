package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

var callTitles = map[policy.CallKind]string{
	policy.CallNeeded:   "This merge needs you:",
	policy.CallReminder: "⏰ Reminder: this merge still needs you:",
	policy.CallExpiring: "⏰ About to expire: this merge still needs you:",
}

// Call returns the newest call, which is a message of its own since only a new mention notifies.
// If the card cannot name every environment, a file that does comes with it.
func (m Merge) Call() (entries []Entry) {
	n := len(m.Merge.Calls)
	if n == 0 {
		return nil
	}
	call := m.Merge.Calls[n-1]
	people := each(call.People, func(id string) policy.Person { return policy.Person{Slack: id} })
	entries = []Entry{{Name: fmt.Sprint("call-", n), Once: true, Message: say(m.headline(), func(p *page) {
		p.line(append([]span{bold(callTitles[call.Kind])}, mentions(people)...)...)
		p.line(plain(m.tally()))
	})}}
	if len(m.Members) > mergeItems {
		entries = append(entries, Entry{Name: fmt.Sprintf("environments-%d.txt", n), Title: "Every environment of this merge", Text: m.roll()})
	}
	return entries
}

func (m Merge) roll() string {
	notes := m.reasons()
	for _, group := range m.groups {
		for _, member := range group {
			notes[member.Run.Env] = "It is in the group of " + group[0].Run.Env + "."
		}
	}
	var text strings.Builder
	for standing, words := range standingWords {
		for _, member := range m.stands[policy.Standing(standing)] {
			line := fmt.Sprintf("%s, run %d: %s. %s", member.Run.Env, member.Run.ID, words, notes[member.Run.Env])
			fmt.Fprintln(&text, strings.TrimSpace(line))
		}
	}
	return text.String()
}

// inMergeThread fits a run's entries for a thread that many runs share. Each says whose it is, and the merge calls for all.
func inMergeThread(v pipeline.View, entries []Entry) []Entry {
	whose := fmt.Sprintf("%s · run %d", v.Run.Env, v.Run.ID)
	saidByMerge := CallNames(v)
	for i, d := range v.Run.Decisions {
		if d.Wave != 0 {
			saidByMerge = append(saidByMerge, decisionName(i))
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return slices.Contains(saidByMerge, e.Name) })
	for i := range entries {
		if e := &entries[i]; e.Title != "" {
			e.Title = whose + " · " + e.Title
		} else {
			e.Message.Blocks = append(say("", func(p *page) { p.line(bold(whose)) }).Blocks, e.Message.Blocks...)
		}
	}
	return entries
}
