package fakegithub

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// json is nil where there is no account, or no longer one.
func (u *User) json() *github.User {
	if u == nil || u.ID == 0 || u == ghost {
		return nil
	}
	kind := "User"
	if strings.HasSuffix(u.Login, "[bot]") {
		kind = "Bot"
	}
	return &github.User{ID: new(u.ID), Login: new(u.Login), Type: &kind}
}

func (repo *Repo) json() *github.Repository {
	return &github.Repository{
		ID:            new(repo.id),
		Name:          new(path.Base(repo.name)),
		FullName:      new(repo.name),
		Owner:         &github.User{Login: new(repo.owner())},
		Private:       new(true),
		DefaultBranch: new(defaultBranch),
		HTMLURL:       new(repo.webURL()),
		CloneURL:      new(repo.webURL() + ".git"),
	}
}

type commitJSON struct {
	HTMLURL   string           `json:"html_url,omitempty"`
	SHA       string           `json:"sha"`
	Commit    github.Commit    `json:"commit"`
	Author    *github.User     `json:"author"`
	Committer *github.User     `json:"committer"`
	Parents   []*github.Commit `json:"parents"`
}

// commitJSON links accounts by e-mail alone, and says "nobody" in both of GitHub's ways: {} and null.
func (s *Server) commitJSON(c *commit) commitJSON {
	person := func(who signature) *github.CommitAuthor {
		return &github.CommitAuthor{Name: &who.name, Email: &who.email, Date: &github.Timestamp{Time: c.time}}
	}
	verification := &github.SignatureVerification{Verified: new(c.verified), Reason: new("unsigned")}
	if c.verified {
		verification.Reason = new("valid")
	}
	body := commitJSON{
		SHA:       c.sha,
		Commit:    github.Commit{Message: &c.message, Author: person(c.author), Committer: person(c.committer), Verification: verification},
		Author:    cmp.Or(s.userByEmail(c.author.email).json(), &github.User{}),
		Committer: s.userByEmail(c.committer.email).json(),
		Parents:   []*github.Commit{},
	}
	for _, parent := range c.parents {
		body.Parents = append(body.Parents, &github.Commit{SHA: &parent.sha})
	}
	return body
}

// shortPullJSON is the form found in lists, which lacks merged, merged_by and commits.
func (repo *Repo) shortPullJSON(p *pull) *github.PullRequest {
	body := &github.PullRequest{
		Number:  &p.number,
		State:   new(p.state()),
		Draft:   new(p.draft),
		Title:   &p.title,
		User:    p.author.json(),
		HTMLURL: new(fmt.Sprintf("%s/pull/%d", repo.webURL(), p.number)),
		Head:    &github.PullRequestBranch{Ref: &p.branch, SHA: &p.head().sha, Repo: repo.json()},
		Base:    &github.PullRequestBranch{Ref: &p.base, Repo: repo.json()},
	}
	if p.forkGone {
		body.Head.Repo = nil
	} else if p.fork {
		body.Head.Repo = &github.Repository{ID: new(repo.id + 1e6), FullName: new(p.author.Login + "/" + path.Base(repo.name)), Fork: new(true)}
	}
	if p.result != nil && !repo.server.faults.hideMergeCommits {
		body.MergeCommitSHA = &p.result.sha
	}
	if p.merger != nil {
		body.MergedAt = &github.Timestamp{Time: p.result.time}
	}
	return body
}

func (repo *Repo) pullJSON(p *pull) *github.PullRequest {
	body := repo.shortPullJSON(p)
	body.Merged = new(p.merger != nil)
	body.MergedBy = p.merger.json()
	body.Commits = new(len(p.commits))
	return body
}

type activityJSON struct {
	Ref       string       `json:"ref"`
	Before    string       `json:"before"`
	After     string       `json:"after"`
	Type      moveKind     `json:"activity_type"`
	Actor     *github.User `json:"actor"`
	Timestamp time.Time    `json:"timestamp"`
}

func (m move) json() activityJSON {
	return activityJSON{Ref: m.ref(), Before: m.before.id(), After: m.after.id(), Type: m.kind, Actor: m.actor.json(), Timestamp: m.time}
}
