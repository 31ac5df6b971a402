package fakegithub

import (
	"net/http"

	"github.com/google/go-github/v66/github"
)

// Verdict is the state of a review.
type Verdict string

// The verdicts that GitHub lists.
const (
	Approved         Verdict = "APPROVED"
	ChangesRequested Verdict = "CHANGES_REQUESTED"
	Commented        Verdict = "COMMENTED"
	Dismissed        Verdict = "DISMISSED"
)

// Review records a review of the pull request's present head.
func (p *Pull) Review(reviewer string, verdict Verdict) error {
	return p.repo.server.change(func() ([]delivery, error) {
		user, err := p.repo.server.actor(reviewer)
		if err != nil {
			return nil, err
		}
		p.pull.reviews = append(p.pull.reviews, &github.PullRequestReview{
			User: user.json(), State: github.String(string(verdict)), CommitID: github.String(p.pull.head().sha),
		})
		return nil, nil
	})
}

func (repo *Repo) listReviews(w http.ResponseWriter, r *http.Request) {
	if p := repo.findPull(w, r); p != nil {
		replyPage(repo.server, w, r, p.reviews, func(review *github.PullRequestReview) *github.PullRequestReview { return review })
	}
}
