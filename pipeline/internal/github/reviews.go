package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// Approvals returns the reviewers whose last word on a pull request was to approve its final head.
func (c *Client) Approvals(ctx context.Context, repo string, pull policy.Pull) ([]policy.PullApproval, error) {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	reviews, err := allPages(func(page *github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return r.api.PullRequests.ListReviews(ctx, r.owner, r.name, pull.Number, page)
	})
	if err != nil {
		return nil, c.failed(repo, needs(fmt.Sprintf("list the reviews of pull request #%d", pull.Number), readPulls, err))
	}
	var approvals []policy.PullApproval
	for _, review := range reviews { // oldest first
		state := review.GetState()
		if !exists(review.User) || state == "COMMENTED" || state == "PENDING" {
			continue
		}
		approval := policy.PullApproval{Pull: pull.Number, By: contributor(review.User, "", "")}
		approvals = slices.DeleteFunc(approvals, func(earlier policy.PullApproval) bool { return earlier.By.ID == approval.By.ID })
		if state == "APPROVED" && pull.Head != "" && review.GetCommitID() == pull.Head {
			approvals = append(approvals, approval)
		}
	}
	return approvals, nil
}
