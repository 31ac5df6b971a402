package fakegithub

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T) (*Server, *Repo, *github.Client) {
	t.Helper()
	t.Parallel()
	s := must(Start(t.TempDir(), User{ID: 1, Login: "mika"}, User{ID: 2, Login: "noor"}))
	t.Cleanup(s.Close)
	repo := must(s.CreateRepo("acme/infra", "mika", Change{Write: map[string]string{"old/main.tf": ""}}))
	api := github.NewClient(nil).WithAuthToken(Token)
	api.BaseURL = must(url.Parse(s.APIURL()))
	return s, repo, api
}

func TestEveryStyleLeavesTheSameFiles(t *testing.T) {
	firstParentCommits := map[Style]int{MergeCommit: 2, Squash: 2, Rebase: 3, Queue: 2, Indirect: 3, IndirectMerge: 2}
	for style, want := range firstParentCommits {
		t.Run(fmt.Sprint(style), func(t *testing.T) {
			s, repo, _ := start(t)
			sha := must(repo.Merge(PullRequest{Title: "Move", Author: "mika", Style: style, Commits: []Change{
				{Write: map[string]string{`本番 "a".tf`: "x", "run": "#!/bin/sh", "draft": ""}},
				{Delete: []string{"old", "draft"}, Link: map[string]string{"link": "run"}},
			}}))
			git := func(args ...string) string {
				return must(s.runGit(nil, append([]string{"--git-dir", repo.Dir()}, args...)...))
			}
			var files []string
			for entry := range strings.SplitSeq(strings.TrimSuffix(git("ls-tree", "-rz", "main"), "\x00"), "\x00") {
				_, name, _ := strings.Cut(entry, "\t")
				files = append(files, entry[:7]+name)
			}
			if want := []string{"120000 link", "100755 run", `100644 本番 "a".tf`}; !slices.Equal(files, want) {
				t.Errorf("files = %q, want %q", files, want)
			}
			if line := strings.Fields(git("rev-list", "--first-parent", "main")); len(line) != want || line[0] != sha || sha != repo.Head() {
				t.Errorf("line = %q, want %d commits from %s", line, want, sha)
			}
			git("fsck", "--strict")
		})
	}
}

func TestCloneNeedsTheToken(t *testing.T) {
	s, repo, api := start(t)
	details, _, err := api.Repositories.Get(t.Context(), "acme", "infra")
	if err != nil {
		t.Fatal(err)
	}
	clone := func(token string) (string, error) {
		dir := filepath.Join(t.TempDir(), "clone")
		remote := strings.Replace(details.GetCloneURL(), "//", "//x-access-token:"+token+"@", 1)
		if _, err := s.runGit(nil, "clone", "--quiet", remote, dir); err != nil {
			return "", err
		}
		return s.runGit(nil, "-C", dir, "rev-parse", "HEAD")
	}
	s.SetAPIDown(true)
	if head, err := clone(Token); err != nil || strings.TrimSpace(head) != repo.Head() {
		t.Errorf("cloned %q, %v; want %s", head, err, repo.Head())
	}
	if _, err := clone("wrong"); err == nil || !strings.Contains(err.Error(), "Authentication failed") {
		t.Errorf("with a wrong token: %v", err)
	}
	s.SetDown(true)
	if _, err := clone(Token); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("while down: %v", err)
	}
	if v := s.Violations(); len(v) > 0 {
		t.Error(v)
	}
}

func TestPullCommitsArePagedAndCapped(t *testing.T) {
	_, repo, api := start(t)
	must(repo.Merge(PullRequest{Author: "mika", Commits: make([]Change, 251)}))
	for _, c := range []struct{ page, perPage, items, next int }{{0, 0, 30, 2}, {1, 500, 100, 2}, {3, 100, 50, 0}, {4, 100, 0, 0}} {
		commits, response, err := api.PullRequests.ListCommits(t.Context(), "acme", "infra", 1, &github.ListOptions{Page: c.page, PerPage: c.perPage})
		if err != nil {
			t.Fatal(err)
		}
		if len(commits) != c.items || response.NextPage != c.next {
			t.Errorf("%+v: got %d items, next page %d", c, len(commits), response.NextPage)
		}
	}
}

func TestCommitPullsLagAndAreShort(t *testing.T) {
	_, repo, api := start(t)
	sha := must(repo.Merge(PullRequest{Author: "mika", Base: "develop", Commits: []Change{{}}}))
	for _, want := range [][]string{nil, {"closed develop", "open main"}} {
		pulls, _, err := api.PullRequests.ListPullRequestsWithCommit(t.Context(), "acme", "infra", sha, nil)
		var got []string
		for _, p := range pulls {
			got = append(got, p.GetState()+" "+p.GetBase().GetRef())
			if p.Merged != nil || p.MergedBy != nil || p.Commits != nil || p.GetMergeCommitSHA() == "" {
				t.Errorf("not the short form: %v", p)
			}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("pulls = %q, %v; want %q", got, err, want)
		}
	}
}

func TestMistakesAreViolations(t *testing.T) {
	s, repo, api := start(t)
	call := func(path string, options ...github.RequestOption) {
		before := len(s.Violations())
		_, err := api.Do(t.Context(), must(api.NewRequest(http.MethodGet, path, nil, options...)), nil)
		if err == nil || len(s.Violations()) != before+1 {
			t.Errorf("%s: error %v, violations %q", path, err, s.Violations())
		}
	}
	call("repos/acme/infra/tags")
	call("repos/acme/infra/commits/" + repo.Head() + "/comments")
	call("/api/v3/repos/acme/infra")
	call("repos/acme/infra", github.WithVersion("2026-03-10"))
}

func TestWebhooks(t *testing.T) {
	s, repo, _ := start(t)
	type received struct{ event, id string }
	deliveries := make(chan received, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := github.ValidateSignature(r.Header.Get(github.SHA256SignatureHeader), must(io.ReadAll(r.Body)), []byte(WebhookSecret)); err != nil {
			t.Error(err)
		}
		repo.Head() // A receiver may call back.
		deliveries <- received{github.WebHookType(r), github.DeliveryID(r)}
	}))
	defer receiver.Close()
	s.SendWebhooksTo(receiver.URL)
	must(repo.Merge(PullRequest{Author: "mika", Commits: []Change{{}}}))
	s.Redeliver()
	if len(deliveries) != 3 {
		t.Fatalf("%d deliveries, want 3", len(deliveries))
	}
	if push, closed, again := <-deliveries, <-deliveries, <-deliveries; push.event != "push" || closed.event != "pull_request" || again != push {
		t.Errorf("deliveries = %v, %v, %v", push, closed, again)
	}
}

func TestBadChangesLeaveTheBranchAlone(t *testing.T) {
	_, repo, _ := start(t)
	head := repo.Head()
	for name, change := range map[string]func() (string, error){
		"unknown pusher": func() (string, error) { return repo.Push("nobody", Change{}) },
		"unknown author": func() (string, error) { return repo.Push("mika", Change{Author: "nobody"}) },
		"no commits":     func() (string, error) { return repo.Merge(PullRequest{Author: "mika"}) },
		"unknown commit": func() (string, error) { return repo.ForcePush("mika", "abc") },
	} {
		if _, err := change(); err == nil || repo.Head() != head {
			t.Errorf("%s: error %v, head %s", name, err, repo.Head())
		}
	}
}

func TestUnchangedHeadIsNotModified(t *testing.T) {
	_, repo, api := start(t)
	_, response, _ := api.Repositories.GetCommitSHA1(t.Context(), "acme", "infra", "heads/main", repo.Head())
	if response.StatusCode != http.StatusNotModified {
		t.Errorf("status = %s", response.Status)
	}
}
