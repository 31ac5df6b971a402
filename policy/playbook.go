package policy

import (
	"cmp"
	"slices"
	"strings"
)

// Terraform has a saved plan, and Ansible only a prediction. This file keeps the prediction honest.

const whySurprised = "changed a host last time, though the preview had not said so"

// PlaybookHistory is what is remembered of an environment's playbook from its checks and applies.
type PlaybookHistory struct {
	KnownBlind  []string    `json:"known_blind,omitempty"` // fingerprints of the applied commit's tasks
	Previewed   []Task      `json:"previewed,omitempty"`   // the tasks that the applied commit's preview saw, or would have
	OnlyInApply []Task      `json:"unforeseen,omitempty"`  // those that only its real run did
	Unpredicted []Task      `json:"surprises,omitempty"`
	Acted       []Task      `json:"acted,omitempty"` // those that have really changed something in a check
	Behind      HostsBehind `json:"behind,omitempty"`

	KnownInputs map[string][]string `json:"known_inputs,omitempty"` // of the blind spots, by fingerprint
}

func hasTask(tasks []Task, id string) bool {
	return slices.ContainsFunc(tasks, func(t Task) bool { return t.ID == id })
}

// Annotate adds to a fresh preview the tasks that surprised us, as blind spots, and those that have been dropped.
// written tells whether a task is still in its file, for those that check mode never reaches.
func (b PlaybookHistory) Annotate(p *Preview, written func(Task) bool) {
	if p.Absent || p.Problem != "" {
		return
	}
	for _, surprise := range b.Unpredicted {
		i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.ID == surprise.ID })
		hosts := filter(surprise.Hosts, p.reaches)
		switch {
		case p.Narrowed && i < 0 && !p.hidesTasks(): // the tags leave it out
			continue
		case len(surprise.For) > 0: // a delegate is not among the hosts that were reached
			hosts = surprise.Hosts
		case len(hosts) == 0 && !p.Narrowed: // they have been replaced, and their successors are no easier to predict
			hosts = p.Hosts
		}
		surprise.Hosts = filter(hosts, func(host string) bool { return !p.lists(surprise.ID, host) })
		if len(surprise.Hosts) == 0 || i < 0 && !written(surprise) {
			continue
		}
		if i >= 0 {
			surprise.Line = p.Tasks[i].Line
		}
		surprise.Key = ""
		surprise.Fingerprint = ""
		surprise.Items = nil
		surprise.Why = whySurprised
		p.Blind = append(p.Blind, surprise)
	}
	// Behind a blind include, a task that was seen last time is unseen and not gone.
	p.Dropped = slices.Concat(
		filter(b.Previewed, func(t Task) bool { return !hasTask(p.Tasks, t.ID) && (!p.hidesTasks() && !p.Narrowed || !written(t)) }),
		filter(b.OnlyInApply, func(t Task) bool { return !hasTask(p.Tasks, t.ID) && !written(t) }))
}

// markNew puts the blind spots that differ from the applied commit's first, where the standing ones cannot hide them.
// Only a risk ranks higher.
func (p *Preview) markNew(b PlaybookHistory) {
	for i := range p.Blind {
		t := &p.Blind[i]
		known := b.KnownInputs[t.Fingerprint]
		t.NewInputs = len(known) > 0 && slices.ContainsFunc(t.Inputs, func(input string) bool { return !slices.Contains(known, input) })
		t.New = t.NewInputs || t.Fingerprint == "" || !slices.Contains(b.KnownBlind, t.Fingerprint)
	}
	RankTasks(p.Blind)
	p.Blind = slices.Concat(
		filter(p.Blind, func(t Task) bool { return t.New && t.Risk != "" }),
		filter(p.Blind, func(t Task) bool { return !t.New && t.Risk != "" }),
		filter(p.Blind, func(t Task) bool { return t.New && t.Risk == "" }),
		filter(p.Blind, func(t Task) bool { return !t.New && t.Risk == "" }))
}

// SetAsideConcealed makes a preview fit for a drift check. A task may hide its result because it differs every time,
// so its change is no sign of drift: it counts as not checked, and a routine one as nothing.
func (p *Preview) SetAsideConcealed() {
	p.Blind = append(p.Blind, filter(p.Changed, func(t Task) bool { return t.Concealed == ConcealedChange })...)
	p.Changed = filter(p.Changed, func(t Task) bool { return t.Concealed == "" })
}

func (p *Preview) reaches(host string) bool { return slices.Contains(p.Hosts, host) }

// lists reports whether the approver is told that the task will or may change the host.
func (p *Preview) lists(id, host string) bool {
	match := func(t Task) bool { return t.ID == id && slices.Contains(t.Hosts, host) }
	return slices.ContainsFunc(p.Changed, match) || slices.ContainsFunc(p.Blind, match)
}

// hidesTasks reports whether the real run may reach tasks that the preview did not. Few blind spots can lead to any.
func (p *Preview) hidesTasks() bool {
	includes := func(t Task) bool { return strings.HasPrefix(t.Module, "include") }
	return len(p.Warnings) > 0 || len(p.LeftOut) > 0 || slices.ContainsFunc(p.Blind, includes)
}

// learn sorts a real run's changes for the last time, and remembers those that were not foreseen.
func (b *PlaybookHistory) learn(r *Run) {
	actual := r.Result.ActualChanges
	preview := r.Preview
	if actual == nil {
		return
	}
	recalled := filter(preview.Blind, func(t Task) bool { return t.Why == whySurprised })
	announced := func(t Task, host string) bool { return hasTask(recalled, t.ID) && preview.lists(t.ID, host) }
	unforeseen := actual.NotShown
	actual.Announced = append(actual.Announced, narrow(unforeseen, announced)...)
	actual.NotShown = narrow(unforeseen, func(t Task, host string) bool { return !announced(t, host) })

	if r.Result.Ansible == Fully && preview.whole() && !r.Request.Partial() { // each had its chance to surprise again
		b.Unpredicted = nil
	}
	// A host that is new or rebuilt, or a preview that was waived, says nothing of the task.
	rebuilt := r.Plan != nil && slices.ContainsFunc(r.Plan.Changes, func(c Change) bool { return c.Kind() == Replace })
	surprised := func(t Task, host string) bool {
		return announced(t, host) || !rebuilt && preview.Problem == "" && (preview.reaches(host) || len(t.For) > 0)
	}
	for _, t := range narrow(unforeseen, surprised) {
		if !hasTask(b.Unpredicted, t.ID) {
			b.Unpredicted = append(b.Unpredicted, t)
		}
	}
}

// narrow keeps the hosts of each task that are wanted, and the tasks that have any left.
func narrow(tasks []Task, wanted func(t Task, host string) bool) (narrowed []Task) {
	for _, t := range tasks {
		t.Hosts = filter(t.Hosts, func(host string) bool { return wanted(t, host) })
		if len(t.Hosts) > 0 {
			narrowed = append(narrowed, t)
		}
	}
	return narrowed
}

// applied remembers the playbook of the commit that now counts as applied.
func (b *PlaybookHistory) applied(r *Run) {
	preview := cmp.Or(r.Preview, &Preview{})
	b.forgetActs(r.Preview)
	b.KnownBlind = nil
	b.KnownInputs = map[string][]string{}
	b.Previewed = preview.Tasks
	if preview.Absent {
		b.Previewed = r.Result.Ran
	}
	for _, task := range slices.Concat(preview.Blind, r.Result.Ran) { // a first deployment has no preview to go by
		b.KnownBlind = append(b.KnownBlind, task.Fingerprint)
		if len(task.Inputs) > 0 {
			b.KnownInputs[task.Fingerprint] = unique(slices.Concat(b.KnownInputs[task.Fingerprint], task.Inputs))
		}
	}
	b.OnlyInApply = filter(r.Result.Ran, func(t Task) bool { return !hasTask(b.Previewed, t.ID) })
}
