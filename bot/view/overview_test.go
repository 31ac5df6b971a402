package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// fleet makes environments that each have a run waiting for Noor. A troubled one has every note, at length.
func fleet(size int, troubled func(i int) bool) (statuses []pipeline.Status, links Links) {
	links, long := Links{}, strings.Repeat("長い<&>", 200)
	rules := policy.Rules{People: []policy.Person{{Name: "noor", Slack: "U0NOOR"}}, Approvers: []string{"noor"}, Approvals: 1}
	for i := range size {
		env := &policy.Environment{Name: fmt.Sprintf("%s-%04d", strings.Repeat("e", 58), i), Settled: policy.Version{Commit: "a0f2a5d"}}
		run := &policy.Run{ID: int64(i + 1), Env: env.Name, State: policy.Waiting, Range: []policy.Commit{{Origin: policy.Merged, Subject: long}}}
		if troubled(i) {
			env.PartApplied, env.Drift.Condition = true, policy.Drifted
			env.Freeze, env.BranchError = &policy.Freeze{By: "sam", Reason: long}, &policy.BranchError{Text: long}
		}
		statuses = append(statuses, pipeline.Status{Gate: policy.Gate{Rules: rules, Env: env}, Last: run})
		links[run.ID] = fmt.Sprintf("https://acme.slack.com/archives/C01DEPLOYS/p1700000000%06d", i)
	}
	return statuses, links
}

// publishable returns the JSON of Noor's Home tab, provided that Slack would take it.
func publishable(t *testing.T, statuses []pipeline.Status, links Links) string {
	t.Helper()
	view, err := json.Marshal(Home("U0NOOR", statuses, links))
	if err == nil {
		_, err = blockkit.ParseView(view, "home")
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(view)
}

func TestHomeFitsAndCountsWhatItLeavesOut(t *testing.T) {
	for _, size := range []int{500, 5000} {
		statuses, links := fleet(size, func(i int) bool { return i%2 == 0 })
		view := publishable(t, statuses, links)
		mine, shown := strings.Count(view, " · waiting for approval\""), strings.Count(view, "settled at a0f2a5d")
		for _, rest := range []string{fmt.Sprintf(`… and %d more"`, size/2-mine), fmt.Sprintf("… and %d more. /plangate status", size-shown)} {
			if mine == 0 || shown < 50 || !strings.Contains(view, rest) {
				t.Errorf("of %d, %d are shown as waiting and %d as environments; want %q", size, mine, shown, rest)
			}
		}
		blocks, _ := json.Marshal(Overview(statuses, links).Blocks)
		if _, err := blockkit.ParseMessage(blocks); err != nil {
			t.Errorf("the status of %d: %v", size, err)
		}
	}
}

func TestHomeDropsOnlyQuietEnvironments(t *testing.T) {
	for size, complete := range map[int]bool{50: true, 500: false, 5000: false} {
		statuses, links := fleet(size, func(i int) bool { return i == size-1 })
		for _, s := range statuses {
			s.Last.State = policy.Applied
		}
		view := publishable(t, statuses, links)
		if shown := strings.Count(view, "settled at"); (shown == size) != complete || !strings.Contains(view, statuses[size-1].Gate.Env.Name) {
			t.Errorf("%d of %d are shown; want all: %t, and the troubled one in any case", shown, size, complete)
		}
	}
}
