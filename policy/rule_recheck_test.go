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
