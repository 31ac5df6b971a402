package policy

import (
	"slices"
	"strings"
	"testing"
)

// taskOn is a task whose name is also its ID and its key.
func taskOn(name string, hosts ...string) Task {
	return Task{Name: name, ID: name, Key: name, Hosts: hosts, Module: "copy"}
}

func spell(tasks []Task) string {
	var words []string
	for _, t := range tasks {
		words = append(words, strings.Join(append([]string{t.Name}, t.Hosts...), " "))
	}
	return strings.Join(words, ", ")
}

var bothHosts = []string{"web1", "web2"}

func TestRecallListsASurpriseWhereThePreviewIsSilent(t *testing.T) {
	conf := []Task{taskOn("conf")}
	for name, c := range map[string]struct {
		preview Preview
		written bool
		want    string
	}{
		"skipped again":         {Preview{Hosts: bothHosts, Tasks: conf}, true, "conf web1 web2"},
		"predicted":             {Preview{Hosts: bothHosts, Tasks: conf, Changed: []Task{taskOn("conf", bothHosts...)}}, true, ""},
		"predicted on one host": {Preview{Hosts: bothHosts, Tasks: conf, Changed: []Task{taskOn("conf", "web1")}}, true, "conf web2"},
		"blind by itself":       {Preview{Hosts: bothHosts, Tasks: conf, Blind: []Task{taskOn("conf", bothHosts...)}}, true, "conf web1 web2"},
		"never reached":         {Preview{Hosts: bothHosts}, true, "conf web1 web2"},
		"on a replaced fleet":   {Preview{Hosts: []string{"web3"}, Tasks: conf}, true, "conf web3"},
		"deleted":               {Preview{Hosts: bothHosts}, false, ""},
		"no preview":            {Preview{Absent: true}, true, ""},
	} {
		PlaybookHistory{Unpredicted: []Task{taskOn("conf", bothHosts...)}}.Annotate(&c.preview, func(Task) bool { return c.written })
		if got := spell(c.preview.Blind); got != c.want {
			t.Errorf("%s: the blind spots are %q, want %q", name, got, c.want)
		}
	}
}

func TestRecallNamesDroppedTasks(t *testing.T) {
	motd, include := []Task{taskOn("motd")}, Task{Name: "more", Module: "include_tasks"}
	seen, unseen := &Run{Preview: &Preview{Tasks: motd}}, &Run{Preview: &Preview{}, Result: Result{Ran: motd}}
	first := &Run{Preview: &Preview{Absent: true}, Result: Result{Ran: motd}}
	for name, c := range map[string]struct {
		applied          *Run
		preview          Preview
		written, dropped bool
	}{
		"still there":                       {seen, Preview{Tasks: motd}, true, false},
		"deleted":                           {seen, Preview{}, false, true},
		"its role left the play":            {seen, Preview{Blind: []Task{taskOn("migrate")}}, true, true},
		"the same after a first deployment": {first, Preview{}, true, true},
		"behind a blind include":            {seen, Preview{Blind: []Task{include}}, true, false},
		"deleted behind a blind include":    {seen, Preview{Blind: []Task{include}}, false, true},
		"after a rescue":                    {seen, Preview{Warnings: []string{"rescued"}}, true, false},
		"after a failure":                   {seen, Preview{Problem: PlaybookFailed}, false, false},
		"only ever run for real":            {unseen, Preview{}, true, false},
		"only ever run for real, deleted":   {unseen, Preview{}, false, true},
	} {
		var playbook PlaybookHistory
		playbook.applied(c.applied)
		playbook.Annotate(&c.preview, func(Task) bool { return c.written })
		if got := spell(c.preview.Dropped); (got == "motd") != c.dropped || len(c.preview.Dropped) > 1 {
			t.Errorf("%s: dropped %q", name, got)
		}
	}
}

func TestWhatIsLearntFromARealRun(t *testing.T) {
	recalled := taskOn("old", "web1")
	recalled.Why = whySurprised
	replaces := &Plan{Changes: []Change{{Actions: []string{"delete", "create"}}}}
	for name, c := range map[string]struct {
		changed                       Task
		plan                          *Plan
		problem                       Problem
		extent                        Extent
		surprises, announced, unshown string
	}{
		"a new surprise":         {changed: taskOn("new", "web1"), extent: Fully, surprises: "new web1", unshown: "new web1"},
		"the old one again":      {changed: taskOn("old", "web1"), extent: Fully, surprises: "old web1", announced: "old web1"},
		"on another host":        {changed: taskOn("old", bothHosts...), extent: Fully, surprises: "old web1 web2", announced: "old web1", unshown: "old web2"},
		"a run that broke":       {changed: taskOn("new", "web1"), extent: Partly, surprises: "old web1, new web1", unshown: "new web1"},
		"a host that is new":     {changed: taskOn("new", "web3"), extent: Fully, unshown: "new web3"},
		"a host that is rebuilt": {changed: taskOn("new", "web1"), plan: replaces, extent: Fully, unshown: "new web1"},
		"a waived preview":       {changed: taskOn("new", "web1"), problem: PlaybookFailed, extent: Fully, surprises: "old web1", unshown: "new web1"},
	} {
		playbook, account := PlaybookHistory{Unpredicted: []Task{recalled}}, &ActualChanges{NotShown: []Task{c.changed}}
		playbook.learn(&Run{
			Plan: c.plan, Preview: &Preview{Hosts: bothHosts, Blind: []Task{recalled}, Problem: c.problem},
			Result: Result{Ansible: c.extent, ActualChanges: account},
		})
		got := []string{spell(playbook.Unpredicted), spell(account.Announced), spell(account.NotShown)}
		if want := []string{c.surprises, c.announced, c.unshown}; !slices.Equal(got, want) {
			t.Errorf("%s: remembered, announced and not shown are %q, want %q", name, got, want)
		}
	}
}
