package policy

import (
	"fmt"
	"slices"
)

// MergeCall is one message to all who are needed in a merge. It stands for the calls and reminders of its runs.
type MergeCall struct {
	Kind   CallKind `json:"kind"`
	People []string `json:"people"` // by Slack id
}

// CallKind is why people are called.
type CallKind string

// The kinds of call, from the most pressing.
const (
	CallNeeded   CallKind = "needed"
	CallExpiring CallKind = "expiring"
	CallReminder CallKind = "reminder"
)

// Call adds a call if a member needs people who have not been told of that. It waits until nothing is on its way,
// so that one call speaks for all.
func (m *Merge) Call(members []Member) {
	if slices.ContainsFunc(members, Member.busy) {
		return
	}
	told := map[string]bool{}
	for _, matter := range m.Told {
		told[matter] = true
	}
	for _, kind := range []CallKind{CallNeeded, CallExpiring, CallReminder} {
		var due bool
		var matters []string
		var people []string
		for _, member := range members {
			matter, needed := member.needs(kind)
			if len(needed) == 0 || told[matter] {
				continue
			}
			due = due || kind == CallNeeded || member.reminded(kind)
			matters = append(matters, matter)
			for _, p := range needed {
				people = append(people, p.Slack)
			}
		}
		if due {
			m.Told = append(m.Told, matters...)
			m.Calls = append(m.Calls, MergeCall{Kind: kind, People: unique(people)})
			return
		}
	}
}

func (m Member) busy() bool {
	standing := m.Standing()
	return (standing == StandsPlanning || standing == StandsApplying) && m.Run.Delay == ""
}

// needs returns who is needed, and a name for what they are needed for.
func (m Member) needs(kind CallKind) (matter string, people []Person) {
	r := m.Run
	reopened := len(filter(r.Decisions, func(d Decision) bool { return d.Action == Reopen }))
	matter = fmt.Sprintf("%s %d %s %d", kind, r.ID, r.State, reopened)
	obstacle, _ := m.Verdict.Blocker()
	stopped := r.State == Waiting && obstacle.NeedsCommit()
	switch {
	case m.Elsewhere:
		return matter, nil
	case kind == CallNeeded && stopped:
		return matter + " stopped", m.Gate.Authors(r)
	case kind == CallNeeded && r.Result.Failure != nil:
		return matter, m.Gate.Concerned(r)
	case r.State == Held: // what it downloads may hold it a second time
		return matter + r.heldDownloads(), m.Verdict.Called(r)
	default:
		return matter, m.Verdict.Called(r)
	}
}

func (m Member) reminded(kind CallKind) bool {
	return slices.ContainsFunc(m.Run.Reminders, func(sent Reminder) bool {
		return sent.State == m.Run.State && !sent.At.Before(m.Run.CalledAt) && sent.Expiring == (kind == CallExpiring)
	})
}

// NeedsCommit reports a stop that no approver can end.
func (f Finding) NeedsCommit() bool {
	return f.Topic == TopicGuardrail || f.Topic == TopicCheckFailed || f.Topic == TopicNever
}
