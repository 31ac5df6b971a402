package github

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-github/v66/github"
)

// These are answers that GitHub should never give, so the stand-in does not.
func TestWhichPullsBroughtACommit(t *testing.T) {
	t.Parallel()
	pullEndingAt := func(sha string, number, commits int) *github.PullRequest {
		return &github.PullRequest{Number: &number, MergeCommitSHA: &sha, Commits: &commits}
	}
	rebase, tooShort, elsewhere := pullEndingAt("c", 1, 3), pullEndingAt("c", 2, 2), pullEndingAt("z", 3, 3)
	here, alsoHere := pullEndingAt("a", 4, 1), pullEndingAt("a", 5, 1)
	type list = []*github.PullRequest
	for name, c := range map[string]struct {
		a, b, c     list
		lastParents int
		want        []int
	}{
		"a rebase":             {list{rebase}, list{rebase}, list{rebase}, 1, []int{1}},
		"a gap in the run":     {list{rebase}, nil, list{rebase}, 1, nil},
		"a run that is longer": {list{tooShort}, list{tooShort}, list{tooShort}, 1, nil},
		"a merge in the run":   {list{rebase}, list{rebase}, list{rebase}, 2, nil},
		"an end off the line":  {list{elsewhere}, list{elsewhere}, list{elsewhere}, 1, nil},
		"two that end at it":   {list{rebase, here, alsoHere}, list{rebase}, list{rebase}, 1, []int{4, 5}},
	} {
		tr := tracer{
			line:     []LineCommit{{SHA: "a", Parents: 1}, {SHA: "b", Parents: 1}, {SHA: "c", Parents: c.lastParents}},
			position: map[string]int{"a": 0, "b": 1, "c": 2},
			listed:   map[int]list{0: c.a, 1: c.b, 2: c.c},
			pulls:    map[int]*pull{},
		}
		for _, p := range c.a {
			tr.pulls[p.GetNumber()] = &pull{PullRequest: p}
		}
		pulls, _, err := tr.pullsOf(t.Context(), 0)
		var got []int
		for _, p := range pulls {
			got = append(got, p.GetNumber())
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: pulls %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestOnlyPullsMergedIntoThisRepositoryCount(t *testing.T) {
	t.Parallel()
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[
			{"number": 1, "merged_at": "2026-01-01T00:00:00Z", "base": {"ref": "main", "repo": {"id": 8}}},
			{"number": 2, "merged_at": null, "base": {"ref": "main", "repo": {"id": 7}}},
			{"number": 3, "merged_at": "2026-01-01T00:00:00Z", "base": {"ref": "main", "repo": {"id": 7}}}]`)
	})
	tr := tracer{repo: must(client.connect(t.Context(), infra)), branch: "main", line: []LineCommit{{SHA: "a"}}, listed: map[int][]*github.PullRequest{}}
	tr.repo.id = 7
	if got := must(tr.mergedPulls(t.Context(), 0)); len(got) != 1 || got[0].GetNumber() != 3 {
		t.Errorf("pulls = %v", got)
	}
}
