package main

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestPreviewMarksATaskThatChangedSomethingInAnyTurn(t *testing.T) {
	var out strings.Builder
	err := printJSON(&out, previewEntries([]policy.Task{
		{Name: "Add user", Hosts: []string{"a", "b"}, Changed: true, ChangedHosts: []string{"b"}},
		{Name: "Add user", Hosts: []string{"a", "b"}, OnlyRead: true},
		{Name: "Ask", Hosts: []string{"a"}, OnlyRead: true},
	}))
	const want = `[{"task":"Adduser","hosts":["a","b"],"changed":true,"changed_hosts":["b"]},{"task":"Ask","hosts":["a"]}]`
	if got := strings.Join(strings.Fields(out.String()), ""); err != nil || got != want {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestPreviewListsALoopedIncludeOnce(t *testing.T) {
	got := previewEntries([]policy.Task{
		{Name: "Add user", Hosts: []string{"b"}, Key: "1"},
		{Name: "Add user", Hosts: []string{"a", "b"}, Key: "2"},
	})
	if len(got) != 1 || strings.Join(got[0].Hosts, ",") != "a,b" {
		t.Errorf("got %+v", got)
	}
}
