package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// mergeOf has a thousand environments, each of which changes a size to what size gives.
func mergeOf(size func(int) string) pipeline.MergeView {
	v := pipeline.MergeView{Merge: &policy.Merge{ID: 1, Head: "0123456789"}}
	for i := range 1000 {
		edit := policy.Edit{Path: "size", Before: "small", After: size(i)}
		own := waitingFor(&policy.Plan{Changes: []policy.Change{{Address: "a.b", Actions: []string{"update"}, Edits: []policy.Edit{edit}}}})
		own.Run.ID = int64(i + 1)
		own.Run.Env = fmt.Sprint("env", i)
		v.Members = append(v.Members, policy.Member{Run: own.Run, Gate: own.Gate, Verdict: own.Verdict})
	}
	return v
}

func drawn(t *testing.T, m Message) blockkit.Layout {
	t.Helper()
	blocks, err := blockkit.ParseMessage([]byte(sendable(t, m)))
	if err != nil {
		t.Fatal(err)
	}
	return blockkit.Names{}.Draw(blocks)
}

func TestAMergesCardPutsWhatIsUnusualFirst(t *testing.T) {
	v := mergeOf(func(i int) string {
		if i == 500 {
			return "huge"
		}
		return "large"
	})
	v.Members[997].Run.State = policy.Unneeded
	v.Members[998].Run.Plan.Changes[0].Risks = []policy.Risk{{Text: "opens port 22"}}
	v.Members[999].Run.State = policy.Failed
	v.Members[999].Run.Result.Failure = &policy.Failure{Summary: "The plan failed."}
	text := drawn(t, SortMerge(v).Card(nil)).Plain()
	wantInOrder(t, text, "1000 environments", "env999: The plan failed.", "env998: It has a risk.", "opens port 22",
		"Unlike the others: env500", "small → huge", "996 alike: env0", "small → large", "1 with nothing to apply: env997")
	wantInOrder(t, text, "covers 997 environments, and leaves out 2", "[ Approve all ]", "996 alike")

	for _, member := range v.Members[1:] {
		member.Run.State = policy.Applied
	}
	wantInOrder(t, drawn(t, SortMerge(v).Card(nil)).Plain(), "To approve: env0", "999 applied")
}

func TestApproveAllCoversOnlyThePlansThatTheCardShows(t *testing.T) {
	size := func(i int) string { return fmt.Sprintf("%s-%04d", strings.Repeat("large", 80), i) }
	v := mergeOf(size)
	for i, member := range v.Members[:300] {
		member.Run.Plan.Changes[0].Risks = []policy.Risk{{Text: fmt.Sprint(i, size(0))}}
	}
	merge := SortMerge(v)
	links := Links{}
	for _, member := range v.Members {
		links[member.Run.ID] = "https://example.slack.com/" + strings.Repeat("x", 100)
	}
	card := merge.Card(links)
	text := drawn(t, card).Plain()
	if n := len(merge.Listing.Runs); n == 0 || n+len(merge.Listing.LeftOut) != 1000 {
		t.Fatalf("it covers %d and leaves out %d", n, len(merge.Listing.LeftOut))
	}
	for _, listed := range merge.Listing.Runs {
		wantInOrder(t, text, listed.Env, size(int(listed.Run-1)))
	}
	wantInOrder(t, text, "The card has no room for its plan.")
	for _, shortened := range slices.Collect(card.Versions())[1:] {
		if buttons := drawn(t, shortened).Buttons(); len(buttons) > 0 {
			t.Errorf("a shortened card has %v", buttons)
		}
	}
}
