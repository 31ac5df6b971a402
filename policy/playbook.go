package policy

import (
	"cmp"
	"fmt"
	"slices"
)

// Terraform has a saved plan, and Ansible only a prediction. This file keeps the prediction honest.

const whySurprised = "it changed something last time that the preview had not shown"

// Playbook is what is remembered of an environment's playbook from its applies.
type Playbook struct {
	KnownBlind []string `json:"known_blind,omitempty"` // fingerprints of the applied commit's tasks
	Previewed  []Task   `json:"previewed,omitempty"`   // the tasks that the applied commit's preview saw
	Unforeseen []Task   `json:"unforeseen,omitempty"`  // those that only its real run did
	Surprises  []Task   `json:"surprises,omitempty"`
}

func hasTask(tasks []Task, id string) bool {
	return slices.ContainsFunc(tasks, func(t Task) bool { return t.ID == id })
}

// Recall adds to a fresh preview the tasks that surprised us, as blind spots, and those that have been dropped.
// written tells whether a task is still in its file, for those that check mode never reaches.
func (b Playbook) Recall(p *Preview, written func(Task) bool) {
	if p.Absent || p.Problem != "" {
		return
	}
	for _, surprise := range b.Surprises {
		i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.ID == surprise.ID })
		if hasTask(p.Changed, surprise.ID) || hasTask(p.Blind, surprise.ID) || i < 0 && !written(surprise) {
			continue
		}
		if i >= 0 {
			surprise.Line = p.Tasks[i].Line
		}
		surprise.Key, surprise.Fingerprint, surprise.Why = "", "", whySurprised
		p.Blind = append(p.Blind, surprise)
	}
	// Behind a blind include, a task that was seen last time is unseen and not gone.
	p.Dropped = slices.Concat(
		keep(b.Previewed, func(t Task) bool { return !hasTask(p.Tasks, t.ID) && !(p.hidesTasks() && written(t)) }),
		keep(b.Unforeseen, func(t Task) bool { return !hasTask(p.Tasks, t.ID) && !written(t) }))
}

// hidesTasks reports whether the real run may go where the preview did not.
func (p *Preview) hidesTasks() bool { return len(p.Blind) > 0 || len(p.Warnings) > 0 }

// learn sorts a real run's changes for the last time, and remembers those that were not foreseen.
func (b *Playbook) learn(r *Run) {
	account, preview := r.Result.Account, r.Preview
	if account == nil {
		return
	}
	recalled := keep(preview.Blind, func(t Task) bool { return t.Why == whySurprised })
	announced := func(t Task) bool { return hasTask(recalled, t.ID) }
	again := keep(account.NotShown, announced)
	account.Announced, account.NotShown = append(account.Announced, again...), slices.DeleteFunc(account.NotShown, announced)

	if r.Result.Ansible == Fully { // it had its chance, and the preview was right about it
		b.Surprises = nil
	}
	// A host that is new or rebuilt, or a preview that was waived, says nothing of the task.
	rebuilt := r.Plan != nil && slices.ContainsFunc(r.Plan.Changes, func(c Change) bool { return c.Kind() == Replace })
	fresh := keep(account.NotShown, func(t Task) bool {
		return !rebuilt && preview.Problem == "" && slices.ContainsFunc(t.Hosts, func(host string) bool { return slices.Contains(preview.Hosts, host) })
	})
	for _, t := range slices.Concat(again, fresh) {
		if !hasTask(b.Surprises, t.ID) {
			b.Surprises = append(b.Surprises, t)
		}
	}
}

// applied remembers the playbook of the commit that now counts as applied.
func (b *Playbook) applied(r *Run) {
	preview := cmp.Or(r.Preview, &Preview{})
	b.KnownBlind, b.Previewed = nil, preview.Tasks
	for _, task := range slices.Concat(preview.Blind, r.Result.Ran) { // a first deployment has no preview to go by
		b.KnownBlind = append(b.KnownBlind, task.Fingerprint)
	}
	b.Unforeseen = keep(r.Result.Ran, func(t Task) bool { return !hasTask(preview.Tasks, t.ID) })
}

// Recheckable reports whether there is a preview to hold a second check against (G12).
func (p *Preview) Recheckable() bool { return p != nil && !p.Absent && p.Problem == "" }

// Exceeds lists what a check made just before the apply would do, and the approved preview did not say (G12).
// Contents are not compared, since a template may differ every time.
func (p *Preview) Exceeds(approved *Preview) []string {
	var news []string
	if hosts := keep(p.Hosts, func(host string) bool { return !slices.Contains(approved.Hosts, host) }); len(hosts) > 0 {
		news = append(news, "The playbook now also reaches "+sentence(hosts, "and")+".")
	}
	shown := map[string][]string{}
	for _, t := range approved.Changed {
		shown[t.Key] = append(shown[t.Key], t.Hosts...)
	}
	for _, t := range p.Changed {
		if hosts := keep(t.Hosts, func(host string) bool { return !slices.Contains(shown[t.Key], host) }); len(hosts) > 0 {
			news = append(news, fmt.Sprintf("%s would now change %s.", t.Name, sentence(hosts, "and")))
		}
	}
	return news
}
