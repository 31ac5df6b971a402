package github

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

func TestEveryStyle(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		start := w.Head()
		for style := fakegithub.MergeCommit; style <= fakegithub.IndirectMerge; style++ {
			w.merge(style, change{}, change{Author: "sam"})
		}
		commits := w.expect(start,
			"merged #1: mika, sam",
			"merged #2: mika, sam",
			"merged #3: mika, sam", "merged #3: mika, sam",
			"merged #4: mika, sam",
			"pushed #5: mika, sam, noor", "pushed #5: mika, sam, noor",
			"pushed #6: mika, sam, noor")
		for _, c := range commits {
			if names(c.Mergers) != "noor" {
				w.Errorf("%s was merged by %v", summary(c), c.Mergers)
			}
		}
		if p := commits[6].Pulls[0]; p.Title != "Tune" || p.Author != "mika" || p.Head != commits[6].SHA || !strings.HasSuffix(p.URL, "/acme/infra/pull/5") {
			w.Errorf("pull = %+v", p)
		}
	})
}

func TestWithoutActivityOnlyGitHubsSignatureCounts(t *testing.T) {
	for name, silence := range map[string]func(*fakegithub.Server){
		"empty":     func(s *fakegithub.Server) { s.HideActivity(true) },
		"not found": func(s *fakegithub.Server) { s.Refuse("/activity", http.StatusNotFound) },
		"forbidden": func(s *fakegithub.Server) { s.Refuse("/activity", http.StatusForbidden) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			silence(w.hub)
			start := w.Head()
			for style := fakegithub.MergeCommit; style <= fakegithub.IndirectMerge; style++ {
				w.merge(style, change{})
			}
			must(w.Push("sam", change{Message: "Tune (#1)", Committer: "noreply@github.com"}))
			w.expect(start,
				"merged #1: mika",
				"merged #2: mika",
				"unverified #3: mika, an unknown pusher, noor",
				"merged #4: mika",
				"unverified #5: mika, an unknown pusher",
				"unverified #6: mika, an unknown pusher, noor",
				"unverified: an unknown pusher, sam, web-flow")
		})
	}
}

func TestLagIsUnverifiedAndNotRemembered(t *testing.T) {
	w := newWorld(t)
	w.hub.SetLag(1)
	start := w.Head()
	w.merge(fakegithub.Squash, change{})
	w.expect(start, "unverified: noor, mika")
	w.expect(start, "merged #1: mika")
}

func TestRebaseWhoseLastCommitIsNotWanted(t *testing.T) {
	w := newWorld(t)
	w.hub.SetLag(1)
	start := w.Head()
	w.merge(fakegithub.Rebase, change{}, change{}, change{}, change{Author: "sam"})
	first := w.line(start)[0].SHA
	// The first try meets the lag of the wanted commit, and the second that of all the others at once.
	for _, want := range []string{"unverified: noor, mika", "unverified: noor, mika", "merged #1: mika, sam"} {
		if got := summary(must(w.trace(start, first))[0]); got != want {
			t.Fatalf("traced %q, want %q", got, want)
		}
	}
}

func TestSquashDoesNotCoverEarlierPushes(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	must(w.ForcePush("sam", start, change{}, change{Author: "noor", Committer: "noor"}, change{}))
	w.merge(fakegithub.Squash, make([]change, 5)...)
	commits := w.expect(start, "pushed: sam", "pushed: sam, noor", "pushed: sam", "merged #1: mika")
	wantText(t, commits[1].Why, "pushed directly by sam")
}

func TestPullIntoAnotherBaseDoesNotCount(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	sha := must(w.Merge(pullRequest{Author: "mika", Base: "develop", Style: fakegithub.Squash, Commits: []change{{}}}))
	line := []LineCommit{{SHA: sha, Parents: 1}}
	if got := summary(must(w.client.Trace(t.Context(), infra, "develop", line, []string{sha}))[0]); got != "merged #1: mika" {
		t.Errorf("on develop, beside an open pull request: %q", got)
	}
	if got := must(w.client.Trace(t.Context(), infra, "main", line, []string{sha}))[0]; len(got.Pulls) > 0 {
		t.Errorf("an open pull request counted: %v", got.Pulls)
	}
	must(w.ForcePush("sam", sha))
	w.expect(start, "pushed: sam, mika")
	w.hub.HideActivity(true)
	w.expect(start, "unverified: an unknown pusher, mika")
}

func TestForcePushes(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	must(w.ForcePush("ines", start, change{}))
	must(w.ForcePush("ines", start))
	kept := w.merge(fakegithub.Squash, change{})
	lost := w.merge(fakegithub.Squash, change{})
	w.merge(fakegithub.Squash, change{})
	must(w.ForcePush("sam", kept, change{}, change{}))
	commits := w.expect(start, "merged #1: mika", "pushed: sam", "pushed: sam")
	wantText(t, commits[1].Why, "force-pushed by sam")

	must(w.ForcePush("noor", kept))
	w.expect(start, "merged #1: mika")
	if got := names(must(w.client.ForcePusher(t.Context(), infra, "main", lost))); got != "noor, sam" {
		t.Errorf("force-pushed by %q", got)
	}

	must(w.ForcePush("sam", lost)) // Putting a removed merge back by hand is a push.
	w.expect(start, "merged #1: mika", "pushed #2: mika, sam")

	w.hub.HideActivity(true)
	if got := must(w.client.ForcePusher(t.Context(), infra, "main", lost)); len(got) > 0 {
		t.Errorf("with no activity, force-pushed by %v", got)
	}
}

func TestActivityIsPaged(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	first := must(w.Push("ines", change{}))
	for range pageSize {
		must(w.Push("sam", change{}))
	}
	if got := summary(must(w.trace(start, first))[0]); got != "pushed: ines" {
		t.Errorf("traced %q", got)
	}
}

func TestCommitListCap(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	w.merge(fakegithub.Squash, append(make([]change, 249), change{Author: "sam"})...)
	w.merge(fakegithub.Squash, append(make([]change, 250), change{Author: "sam"})...)
	commits := w.expect(start, "merged #1: mika, sam", "unverified #2: mika, noor")
	wantText(t, commits[1].Why, "250 of the 251")
}

func TestMissingMergeCommit(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	w.merge(fakegithub.Squash, change{})
	w.hub.HideMergeCommits(true)
	wantText(t, w.expect(start, "unverified: noor, mika")[0].Why, "which commit merged #1")
}

func TestAuthors(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	w.merge(fakegithub.Squash,
		change{Message: "One\n\nCo-authored-by: Sam <SAM@example.com>\nCo-authored-by: Ines <4+ines@users.noreply.github.com>"},
		change{Committer: "sam"},
		change{Author: "guest@example.org", Committer: "other@example.org"},
		change{Author: "guest@example.org", Committer: "noreply@github.com"},
		change{Author: "1+mika@users.noreply.github.com"})
	want := []policy.Identity{
		{ID: 1, Login: "mika", Name: "mika", Email: "mika@example.com"},
		{ID: 3, Login: "sam", Name: "Sam", Email: "SAM@example.com"},
		{ID: 4, Login: "ines", Name: "Ines", Email: "4+ines@users.noreply.github.com", CoAuthor: true},
		{Name: "guest", Email: "guest@example.org"},
		{Name: "other", Email: "other@example.org"},
		{ID: 19864447, Login: "web-flow", Name: "GitHub", Email: "noreply@github.com"}, // typed, not signed
	}
	if got := must(w.trace(start))[0].Authors; !reflect.DeepEqual(got, want) {
		t.Errorf("authors = %+v\nwant %+v", got, want)
	}
}

func TestCoAuthorAddedAtTheMerge(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	must(w.Merge(pullRequest{Title: "Tune\n\nCo-authored-by: S <sam@example.com>", Author: "mika", Commits: []change{{Message: "Tune"}}}))
	w.expect(start, "merged #1: mika, sam@example.com")
}

func TestDeletedAccounts(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	must(w.Merge(pullRequest{Author: fakegithub.Ghost, Commits: []change{{}}}))
	must(w.Push(fakegithub.Ghost, change{}))
	commits := w.expect(start, "merged #1: a deleted account, former@example.com", "pushed: an unknown pusher, former@example.com")
	if got := commits[0].Authors[0]; got != (policy.Identity{Name: "a deleted account"}) {
		t.Errorf("author = %+v", got)
	}
}

func TestNothingIsAskedTwiceOrNeedlessly(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	w.merge(fakegithub.Rebase, change{}, change{}, change{})
	w.merge(fakegithub.Squash, change{})
	line := w.line(start)
	commits := must(w.trace(start, line[1].SHA, line[0].SHA))
	if commits[0].SHA != line[1].SHA || commits[1].SHA != line[0].SHA || commits[0].Subject != "Tune" {
		t.Errorf("commits = %+v", commits)
	}
	var want []string
	for _, path := range []string{"", "/activity", "/activity" /* of its own branch */, "/pulls/1", "/pulls/1/commits"} {
		want = append(want, "GET /repos/"+infra+path)
	}
	for _, c := range line[:3] {
		want = append(want, "GET /repos/"+infra+"/commits/"+c.SHA+"/pulls")
	}
	if got := w.hub.Requests(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("requests = %q\nwant %q", got, want)
	}
}

func TestFailuresAreNotVerdicts(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	sha := w.merge(fakegithub.Indirect, change{})
	for _, suffix := range []string{infra, "/activity", "/pulls", "/pulls/1", "/pulls/1/commits", sha} {
		w.hub.Refuse(suffix, http.StatusBadGateway)
		commits, err := w.trace(start)
		wantText(t, fmt.Sprint(err), infra, "502")
		if commits != nil {
			t.Errorf("with %s failing, traced %v", suffix, commits)
		}
		w.hub.Refuse(suffix, 0)
	}
	w.hub.Refuse("/pulls", http.StatusForbidden)
	_, err := w.trace(start)
	wantText(t, fmt.Sprint(err), infra, "Pull requests: read")
	_, err = w.trace(start, start)
	wantText(t, fmt.Sprint(err), "not on the first-parent line")
}

// GitHub's label for a fast-forward that closes a pull request is not documented.
func TestFastForwardIsNoMergeWhateverItsLabel(t *testing.T) {
	w := newWorld(t)
	start := w.Head()
	sha := w.merge(fakegithub.Indirect, change{})
	tr := tracer{
		repo: must(w.client.open(t.Context(), infra)), branch: "main", line: w.line(start), position: map[string]int{sha: 0},
		activity: activity{moves: []move{{Before: start, After: sha, Kind: pullMerge}}},
		listed:   map[int][]*github.PullRequest{}, pulls: map[int]*pull{},
	}
	if got := summary(must(tr.gather(t.Context(), 0)).commit()); got != "unverified #1: mika, an unknown pusher" {
		t.Errorf("traced %q", got)
	}
}

// Pushing the result of `git pull` makes the old head a second parent, so the move starts off the line.
func TestPushedMergeDoesNotTaintOlderCommits(t *testing.T) {
	t.Parallel()
	tr := tracer{
		line:     []LineCommit{{SHA: "old", Parents: 1}, {SHA: "local", Parents: 1}, {SHA: "pulled", Parents: 2}},
		position: map[string]int{"old": 0, "local": 1, "pulled": 2},
		activity: activity{moves: []move{
			{Before: "aside", After: "pulled", Kind: plainPush},
			{Before: "old", After: "aside", Kind: pullMerge},
			{Before: "older", After: "old", Kind: pullMerge},
		}},
	}
	for i, want := range []moveKind{pullMerge, plainPush, plainPush} {
		if got := must(tr.arrival(t.Context(), i)); got.Kind != want {
			t.Errorf("%s came by %s, want %s", tr.line[i].SHA, got.Kind, want)
		}
	}
}

func TestRecreatingABranchIsRewritingIt(t *testing.T) {
	t.Parallel()
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[
			{"before": "0", "after": "new", "activity_type": "branch_creation", "actor": {"id": 1, "login": "mika"}},
			{"before": "lost", "after": "0", "activity_type": "branch_deletion", "actor": {"id": 2, "login": "noor"}},
			{"before": "0", "after": "first", "activity_type": "branch_creation", "actor": {"id": 3, "login": "sam"}}]`)
	})
	for _, lost := range []string{"lost", "never the head"} {
		if got := names(must(client.ForcePusher(t.Context(), infra, "main", lost))); got != "mika, noor" {
			t.Errorf("%s: rewritten by %q", lost, got)
		}
	}
}
