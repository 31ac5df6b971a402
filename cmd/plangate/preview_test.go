package main

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestPreviewListsALoopedIncludeOnce(t *testing.T) {
	got := previewEntries([]policy.Task{
		{Name: "Add user", Hosts: []string{"b"}, Key: "1"},
		{Name: "Add user", Hosts: []string{"a", "b"}, Key: "2"},
	})
	if len(got) != 1 || strings.Join(got[0].Hosts, ",") != "a,b" {
		t.Errorf("got %+v", got)
	}
}
