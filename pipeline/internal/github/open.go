package github

import (
	"context"
	"net/url"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// OpenPull is a pull request that is neither merged nor closed.
type OpenPull struct {
	Number      int
	Title, Head string
	Author      policy.Identity
	Fork        bool // also when the head's repository is gone
	Draft       bool
}

type listedPull struct {
	Number int          `json:"number"`
	Title  string       `json:"title"`
	Draft  bool         `json:"draft"`
	User   *github.User `json:"user"`
	Head   pullEnd      `json:"head"`
	Base   pullEnd      `json:"base"`
}

type pullEnd struct {
	SHA  string `json:"sha"`
	Repo struct {
		ID int64 `json:"id"`
	} `json:"repo"`
}

// OpenPulls lists the open pull requests into a branch, oldest first. While nothing changes, asking again costs no quota.
func (c *Client) OpenPulls(ctx context.Context, repo, branch string) ([]OpenPull, error) {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	query := url.Values{"state": {"open"}, "base": {branch}, "sort": {"created"}, "direction": {"asc"}}
	listed, err := poll(ctx, c, r, "pulls", query, func(page []listedPull) []listedPull { return page })
	if err != nil {
		return nil, c.failed(repo, needs("list the open pull requests into "+branch, readPulls, err))
	}
	var open []OpenPull
	for _, p := range listed {
		open = append(open, OpenPull{
			Number: p.Number,
			Title:  p.Title,
			Head:   p.Head.SHA,
			Author: contributor(p.User, "", ""),
			Fork:   p.Head.Repo.ID == 0 || p.Head.Repo.ID != p.Base.Repo.ID,
			Draft:  p.Draft,
		})
	}
	return open, nil
}
