package policy

import "testing"

func concealedTask(name string, kind Concealment) Task {
	t := taskOn(name, "web1")
	t.Concealed = kind
	return t
}

func TestAHiddenChangeIsNeededUnlessEveryRunMakesIt(t *testing.T) {
	for _, c := range []struct {
		kind                     Concealment
		ansibleChanged, unneeded bool
	}{
		{ConcealedChange, true, false},
		{ConcealedChange, false, false},
		{ConcealedRoutine, true, false},
		{ConcealedRoutine, false, true},
		{"", false, false},
	} {
		r := Run{Scope: Scope{Ansible: true, AnsibleChanged: c.ansibleChanged}, Preview: &Preview{Changed: []Task{concealedTask("conf", c.kind)}}}
		if got := r.needsNothing(&Environment{}); got != c.unneeded {
			t.Errorf("%+v: unneeded = %t", c, got)
		}
	}
}

func TestAHiddenChangeIsNotDriftButUnchecked(t *testing.T) {
	p := Preview{Changed: []Task{taskOn("conf", "web1"), concealedTask("stamp", ConcealedChange), concealedTask("touch", ConcealedRoutine)}}
	p.SetAsideConcealed()
	if spell(p.Changed) != "conf web1" || spell(p.Blind) != "stamp web1" {
		t.Errorf("changed = %q, blind = %q", spell(p.Changed), spell(p.Blind))
	}
}
