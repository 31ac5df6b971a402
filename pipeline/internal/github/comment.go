package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v66/github"
)

// MaxComment is the most characters that a comment holds, its marker included.
const MaxComment = 65536

// writeGap is what GitHub asks for between two writes.
const writeGap = time.Second

// PutComment keeps one comment on a pull request up to date, and returns its id. It edits the comment id or, if that is
// 0 or deleted, our own comment that starts with marker; failing both, it creates one. A body that does not start
// with the marker gets it as its first line.
func (c *Client) PutComment(ctx context.Context, repo string, number int, id int64, marker, body string) (int64, error) {
	if marker == "" {
		return 0, errors.New("a comment needs a marker to be found by")
	}
	if !strings.HasPrefix(body, marker) {
		body = marker + "\n" + body
	}
	if length := utf8.RuneCountInString(body); length > MaxComment {
		return 0, fmt.Errorf("%s: the comment for pull request #%d has %d characters, and GitHub takes %d", repo, number, length, MaxComment)
	}
	r, err := c.connect(ctx, repo)
	if err != nil {
		return 0, err
	}
	// One at a time, so that two callers cannot both find no comment and both create one.
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	if id, err = c.putComment(ctx, r, number, id, marker, body); err != nil {
		return 0, c.failed(repo, needs(fmt.Sprintf("comment on pull request #%d", number), writePulls, err))
	}
	return id, nil
}

func (c *Client) putComment(ctx context.Context, r repository, number int, id int64, marker, body string) (int64, error) {
	if id != 0 {
		if _, err := c.writeComment(ctx, r, number, id, body); statusOf(err) != http.StatusNotFound {
			return id, err
		}
	}
	id, err := c.findComment(ctx, r, number, marker)
	if err != nil {
		return 0, err
	}
	return c.writeComment(ctx, r, number, id, body)
}

// writeComment edits the comment id, or creates one for id 0.
func (c *Client) writeComment(ctx context.Context, r repository, number int, id int64, body string) (int64, error) {
	select {
	case <-time.After(time.Until(c.lastWrite.Add(writeGap))):
		defer func() { c.lastWrite = time.Now() }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	if id != 0 {
		_, _, err := r.api.Issues.EditComment(ctx, r.owner, r.name, id, &github.IssueComment{Body: &body})
		return id, err
	}
	created, _, err := r.api.Issues.CreateComment(ctx, r.owner, r.name, number, &github.IssueComment{Body: &body})
	return created.GetID(), err
}

// findComment returns the id of our comment with the marker, or 0. Anyone can type a marker, and GitHub would let us
// edit their comment.
func (c *Client) findComment(ctx context.Context, r repository, number int, marker string) (int64, error) {
	comments, err := allPages(func(page *github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.api.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: *page})
	})
	if err != nil {
		return 0, err
	}
	var self string
	for _, comment := range comments {
		if !strings.HasPrefix(comment.GetBody(), marker) {
			continue
		}
		if self == "" {
			if self, err = c.ownLogin(ctx, r); err != nil {
				return 0, err
			}
		}
		if equalAndSet(self, comment.GetUser().GetLogin()) {
			return comment.GetID(), nil
		}
	}
	return 0, nil
}

func (c *Client) ownLogin(ctx context.Context, r repository) (string, error) {
	if c.app == nil {
		user, _, err := r.api.Users.Get(ctx, "")
		return user.GetLogin(), err
	}
	app, _, err := c.apiOver(c.app).Apps.Get(ctx, "")
	return app.GetSlug() + "[bot]", err
}
