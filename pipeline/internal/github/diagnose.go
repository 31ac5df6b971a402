package github

import (
	"context"
	"errors"

	"github.com/google/go-github/v66/github"
)

// Account is what GitHub shows of a login.
type Account struct {
	Found  bool
	Person bool // and not an organization
	Name   string
}

// Account looks a login up.
func (c *Client) Account(ctx context.Context, login string) (Account, error) {
	user, err := c.user(ctx, login, "look the login up")
	return Account{Found: exists(user), Person: user.GetType() == "User", Name: user.GetName()}, err
}

// CanReadPulls makes the smallest request that takes the permission.
func (c *Client) CanReadPulls(ctx context.Context, repo string) error {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return err
	}
	first := &github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{PerPage: 1}}
	if _, _, err := r.api.PullRequests.List(ctx, r.owner, r.name, first); err != nil {
		return c.failed(repo, needs("list the pull requests", readPulls, err))
	}
	return nil
}

// ErrActivityHidden is no reason to stop: Trace does without the log, and proves fewer merges.
var ErrActivityHidden = errors.New("GitHub hides the activity log")

// CanReadActivity reads the newest page of a branch's activity log.
func (c *Client) CanReadActivity(ctx context.Context, repo, branch string) error {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return err
	}
	log := activity{repo: r, branch: branch, pagesLeft: 1}
	_, err = log.at(ctx, 0)
	if log.denied {
		return ErrActivityHidden
	}
	return c.failed(repo, err)
}
