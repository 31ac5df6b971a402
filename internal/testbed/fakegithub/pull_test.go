package fakegithub

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"
)

func TestOpenPullMergesIntoAMovedBase(t *testing.T) {
	s, repo, _ := start(t)
	write := func(content string) Change { return Change{Write: map[string]string{"a": content}} }
	for _, style := range []Style{MergeCommit, Squash, Rebase} {
		must(repo.Push("mika", write("1\n2\n3\n4\n")))
		p := must(repo.Open(PullRequest{Author: "mika", Style: style, Commits: []Change{{}}}))
		rival := must(repo.Open(PullRequest{Author: "noor", Commits: []Change{write("uno\n2\n3\n4\n")}}))
		head := must(p.Push("noor", write("one\n2\n3\n4\n")))
		if ref := must(s.runGit(nil, "--git-dir", repo.Dir(), "rev-parse", p.pull.ref())); ref != head+"\n" || p.Head() != head {
			t.Errorf("the ref is at %s, want %s", ref, head)
		}
		must(repo.Push("mika", write("1\n2\n3\nfour\n")))
		if got := must(s.runGit(nil, "--git-dir", repo.Dir(), "show", must(p.Merge())+":a")); got != "one\n2\n3\nfour\n" {
			t.Errorf("style %d merged to %q", style, got)
		}
		if _, err := p.Merge(); err == nil {
			t.Error("merged twice")
		}
		if _, err := rival.Merge(); err == nil {
			t.Error("merged a conflict")
		}
	}
}

func TestWaitSeesAComment(t *testing.T) {
	s, repo, api := start(t)
	p := must(repo.Open(PullRequest{Author: "mika", Commits: []Change{{}}}))
	comment := func(length int) int {
		_, response, _ := api.Issues.CreateComment(t.Context(), "acme", "infra", p.Number, &github.IssueComment{Body: new(strings.Repeat("あ", length))})
		return response.StatusCode
	}
	waited := make(chan error)
	go func() { waited <- s.Wait(t.Context(), func() bool { return len(p.Comments()) == 1 }) }()
	if long, fits := comment(65537), comment(65536); long != http.StatusUnprocessableEntity || fits != http.StatusCreated {
		t.Fatalf("statuses %d and %d", long, fits)
	}
	if err := <-waited; err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Wait(ctx, func() bool { return false }); !errors.Is(err, context.Canceled) {
		t.Errorf("Wait = %v", err)
	}
}
