package policy

import (
	"slices"
	"testing"
)

func TestABlindSpotIsNewWhenWhatItUsesChanged(t *testing.T) {
	using := func(name string, risk TaskRisk, inputs ...string) Task {
		return Task{Name: name, Fingerprint: name, Risk: risk, Inputs: inputs}
	}
	var history PlaybookHistory
	history.applied(&Run{Preview: &Preview{Blind: []Task{
		using("same", "", "a", "b"), using("changed", "", "a"), using("from an older release", ""), using("risky", Reboots, "a"),
	}}})
	now := Preview{Blind: []Task{
		using("same", "", "b"), using("from an older release", "", "a"), using("changed", "", "a", "c"), using("risky", Reboots, "a"),
	}}
	now.markNew(history)
	var got []string
	for _, task := range now.Blind {
		if task.New && task.NewInputs {
			task.Name += "!"
		}
		got = append(got, task.Name)
	}
	if want := []string{"risky", "changed!", "same", "from an older release"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatTheArgumentsLeaveOutIsNeitherBlindNorDropped(t *testing.T) {
	tagged := taskOn("tagged", "web1")
	limited := taskOn("limited", "web2")
	history := PlaybookHistory{Previewed: []Task{tagged, limited}, Unpredicted: []Task{tagged, limited}}
	now := Preview{Narrowed: true, Hosts: []string{"web1"}, Tasks: []Task{limited}}
	history.Annotate(&now, func(Task) bool { return true })
	if len(now.Blind)+len(now.Dropped) > 0 {
		t.Errorf("blind = %s, dropped = %s", spell(now.Blind), spell(now.Dropped))
	}
}

func TestFoldingKeepsEveryItemAndTheGravestRisk(t *testing.T) {
	ann := withItems(taskOn("account", "web1"), "ann")
	root := withItems(taskOn("account", "web2"), "root", "ann")
	root.Risk = GrantsSudo
	folded := FoldTasks([]Task{ann, root})
	if len(folded) != 1 || folded[0].Risk != GrantsSudo || !slices.Equal(folded[0].Labels(), []string{"ann", "root"}) || len(folded[0].Hosts) != 2 {
		t.Errorf("got %+v", folded)
	}
}
