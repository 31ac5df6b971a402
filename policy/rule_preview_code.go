package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// newPreviewCode holds the commits that brought code which would run before anyone approves, unless they were reviewed.
func (g Gate) newPreviewCode(r *Run) CommitHold {
	hold := CommitHold{Title: "New code would run during the preview", Fault: "changed code that runs during a preview"}
	for _, code := range r.Screening.New {
		unreviewed := filter(r.answerFor(code), func(c Commit) bool { return len(g.reviewers(r, c)) == 0 })
		code.Commits = nil
		for _, c := range unreviewed {
			code.Commits = append(code.Commits, c.key())
			if !hasCommit(hold.Commits, c) {
				hold.Commits = append(hold.Commits, c)
			}
		}
		hold.Code = append(hold.Code, code)
	}
	return hold
}

// answerFor returns the commits whose authors cannot accept the code. If none brought it, any may have been made to fetch it.
func (r *Run) answerFor(code NewCode) []Commit {
	all := r.Range
	if r.Repair != "" {
		all = r.commitsToApprove()
	}
	if brought := filter(all, func(c Commit) bool { return slices.Contains(code.Commits, c.key()) }); len(brought) > 0 {
		return brought
	}
	if judged := filter(all, func(c Commit) bool { return !c.Exempt }); len(judged) > 0 {
		return judged
	}
	return []Commit{r.request()}
}

// reviewers returns a second person for each pull request that the commit came from, or nobody if one lacks that.
func (g Gate) reviewers(r *Run, c Commit) (people []Person) {
	if c.Origin != Merged {
		return nil
	}
	for _, pull := range c.Pulls {
		approvers := filter(g.listed(g.Rules.Approvers), func(p Person) bool { return g.reviewed(r, pull.Number, p) })
		if len(approvers) == 0 {
			return nil
		}
		people = append(people, approvers[0])
	}
	return people
}

// reviewed reports whether p approved the pull request, and had no hand in any of its commits.
func (g Gate) reviewed(r *Run, pull int, p Person) bool {
	approved := slices.ContainsFunc(r.Screening.Approvals, func(a PullApproval) bool { return a.Pull == pull && g.owns(p, a.By) })
	hadAHand := slices.ContainsFunc(r.Range, func(c Commit) bool {
		return slices.ContainsFunc(c.Pulls, func(own Pull) bool { return own.Number == pull }) && !g.covers(p, c)
	})
	return approved && !hadAHand
}

// CodeReviewers names those whose review on GitHub let the run's new preview-time code run.
func (g Gate) CodeReviewers(r *Run) (names []string) {
	for _, code := range r.Screening.New {
		for _, c := range r.answerFor(code) {
			for _, p := range g.reviewers(r, c) {
				names = append(names, p.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ScreenDownloads records what a planning run has downloaded, and holds the run if the new part of that needs accepting.
func (g Gate) ScreenDownloads(r *Run, all []PreviewCode, fresh []NewCode) error {
	own := filter(r.Screening.New, func(code NewCode) bool { return !code.AfterDownload })
	r.Screening.New = own
	for _, code := range fresh {
		code.AfterDownload = true
		r.Screening.New = append(r.Screening.New, code)
	}
	if len(g.commitHolds(r)) > 0 {
		r.ExpiresAt = g.Now.Add(g.Rules.Expires)
		return r.move(Held, g.Now)
	}
	if _, broken := g.glassBreaker(r); !broken { // broken glass is for one run
		g.Env.Downloads.Admit(all)
	}
	return nil
}

// heldDownloads is a hash of the downloaded code that is new, or empty. The commit alone does not say what that is.
func (r *Run) heldDownloads() string {
	var digests []byte
	for _, code := range r.Screening.New {
		if code.AfterDownload {
			digests = append(digests, code.Digest...)
		}
	}
	if digests == nil {
		return ""
	}
	return fmt.Sprintf("-%.8x", sha256.Sum256(digests))
}

func hasCommit(commits []Commit, c Commit) bool {
	return slices.ContainsFunc(commits, func(other Commit) bool { return other.key() == c.key() })
}
