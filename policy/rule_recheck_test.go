package policy

import (
	"strings"
	"testing"
)

func TestTheRecheckComparesTasksAndHostsAndNotContent(t *testing.T) {
	stamp, migrate := taskOn("stamp", "web1"), taskOn("migrate", "web1")
	approved := &Preview{Hosts: bothHosts, Changed: []Task{stamp}, Blind: []Task{migrate}}
	stamp.Diff = "+a later time"
	for want, now := range map[string]*Preview{
		"":                                    {Hosts: bothHosts, Changed: []Task{stamp}, Blind: []Task{migrate}},
		`"stamp" would now change web2.`:      {Changed: []Task{taskOn("stamp", bothHosts...)}},
		`"motd" would now change web1.`:       {Changed: []Task{taskOn("motd", "web1")}},
		"The playbook now also reaches web3.": {Hosts: []string{"web1", "web3"}},
		`"migrate", which cannot be previewed, may now run on web2.`: {Blind: []Task{taskOn("migrate", bothHosts...)}},
	} {
		if got := strings.Join(now.Exceeds(approved), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if news := (&Preview{Hosts: []string{"web1"}}).Exceeds(approved); news != nil {
		t.Errorf("doing less than was approved gave %q", news)
	}
}

func TestTheRecheckStopsAHiddenChangeOnlyIfItWasNotShown(t *testing.T) {
	now := &Preview{Hosts: bothHosts, Changed: []Task{concealedTask("stamp", ConcealedChange)}}
	if news := now.Exceeds(now); len(news) != 0 {
		t.Errorf("shown: %q", news)
	}
	if news := now.Exceeds(&Preview{Hosts: bothHosts}); len(news) != 1 {
		t.Errorf("not shown: %q", news)
	}
}

func withItems(t Task, labels ...string) Task {
	for _, label := range labels {
		t.Items = append(t.Items, Item{Label: label, Key: "key of " + label, Hosts: t.Hosts})
	}
	return t
}

func TestTheRecheckComparesItems(t *testing.T) {
	remove := taskOn("remove", "web1")
	secondTurn := remove
	secondTurn.Key += "2"
	hidden := withItems(remove, "b")
	hidden.Items[0].Label = ""
	delegated := taskOn("remove", "db1")
	delegated.For = []string{"web1"}
	for name, test := range map[string]struct {
		approved, now Task
		want          string
	}{
		"fewer":                   {withItems(remove, "a", "b"), withItems(remove, "b"), ""},
		"one more":                {withItems(remove, "a"), withItems(remove, "a", "b"), `"remove" would now change web1, for b.`},
		"one more, under no_log":  {withItems(remove, "a"), hidden, `"remove" would now change web1, for 1 item that the preview did not have.`},
		"in another turn":         {withItems(remove, "a"), withItems(secondTurn, "a"), ""},
		"approved without items":  {remove, withItems(remove, "a"), ""},
		"approved as undelegated": {remove, withItems(delegated, ""), ""},
		"another delegate":        {Task{Key: "remove", Hosts: []string{"db2"}, For: delegated.For}, delegated, `"remove" would now change db1.`},
	} {
		now := &Preview{Changed: []Task{test.now}}
		if got := strings.Join(now.Exceeds(&Preview{Changed: []Task{test.approved}}), "\n"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	blind := &Preview{Blind: []Task{withItems(remove, "a", "b")}}
	if news := blind.Exceeds(&Preview{Blind: []Task{withItems(remove, "a")}}); len(news) != 1 {
		t.Errorf("a blind spot with one more item gave %q", news)
	}
}

func TestTheRecheckCoversWhatAStoppedPreviewReached(t *testing.T) {
	guard := []Task{taskOn("guard", "web1")}
	later := []Task{taskOn("later", bothHosts...)}
	earlier := []Task{taskOn("earlier", "web1")}
	approved := &Preview{Problem: PlaybookFailed, Hosts: []string{"web1"}, Failed: guard, Unreached: later}
	if !approved.Recheckable() || (&Preview{Problem: PlaybookFailed}).Recheckable() {
		t.Error("only a preview that says where it stopped can be rechecked")
	}
	for name, test := range map[string]struct {
		now   Preview
		stale bool
	}{
		"stops there again":       {Preview{Problem: PlaybookFailed, Failed: guard}, false},
		"stops later":             {Preview{Problem: PlaybookFailed, Failed: later}, false},
		"gets through":            {Preview{Hosts: bothHosts, Changed: later}, false},
		"stops earlier":           {Preview{Problem: PlaybookFailed, Failed: earlier}, true},
		"fails in no task":        {Preview{Problem: InventoryFailed}, true},
		"changes more on the way": {Preview{Problem: PlaybookFailed, Failed: guard, Changed: earlier}, true},
	} {
		if stale := test.now.FailsAnew(approved) || len(test.now.Exceeds(approved)) > 0; stale != test.stale {
			t.Errorf("%s: stale = %t", name, stale)
		}
	}
}
