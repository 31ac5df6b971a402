package github

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

func TestAStackIsAcceptedWithAllItsAuthorsHoweverItLands(t *testing.T) {
	t.Parallel()
	layers := []pullRequest{
		{Title: "Bottom", Author: "mika", Commits: []change{{}, {}}},
		{Title: "Middle", Author: "sam", Commits: []change{{}}},
		{Title: "Top", Author: "ines", Commits: []change{{}}},
	}
	for _, style := range []fakegithub.Style{fakegithub.MergeCommit, fakegithub.Squash, fakegithub.Rebase} {
		for _, listed := range [][]int{nil, {0}, {2}, {0, 1, 2}} {
			t.Run(fmt.Sprint("style ", style, " listing ", listed), func(t *testing.T) {
				w := newWorld(t)
				start := w.Head()
				must(w.MergeStack(fakegithub.Stack{Layers: layers, Style: style, Merger: "noor", Listed: listed}))
				var authors []string
				for _, c := range must(w.trace(start)) {
					if c.Origin != policy.Merged {
						t.Errorf("%s: %s", summary(c), c.Why)
					}
					authors = append(authors, strings.Join(slices.Sorted(strings.SplitSeq(names(c.Authors), ", ")), "+"))
				}
				want := "ines+mika+sam"
				if listed == nil { // each layer has commits of its own
					want = "mika sam ines"
				}
				if got := strings.Join(slices.Compact(authors), " "); got != want {
					t.Errorf("authors = %s, want %s", got, want)
				}
			})
		}
	}
}

func TestGitNamesTheAuthorsThatGitHubLeavesOut(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	w.merge(fakegithub.MergeCommit, change{})
	commit := must(w.trace(start))[0]
	unlisted := func(c change) LineCommit {
		before := w.Head()
		must(w.Push("sam", c))
		return w.line(before)[0]
	}
	brought := []LineCommit{unlisted(change{}), unlisted(change{}), unlisted(change{Author: "x@laptop.local", Message: "Fix\n\nCo-authored-by: @ines"})}
	before := len(w.hub.Requests())
	if err := w.client.AddGitAuthors(w.Context(), infra, &commit, w.line(start)[0], brought); err != nil {
		t.Fatal(err)
	}
	if got, asked := names(commit.Authors), len(w.hub.Requests())-before; got != "mika, sam, x@laptop.local, ines" || asked != 2 {
		t.Errorf("authors = %s, in %d requests", got, asked)
	}
}

func TestWhoeverPushesToAPullRequestIsAnAuthor(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	p := must(w.Open(pullRequest{Title: "Tune", Author: "mika", Commits: []change{{}}}))
	must(p.Push("sam", change{Author: "mika", Committer: "mika"}))
	must(p.Merge())
	w.expect(start, "merged #1: mika, sam")
}
