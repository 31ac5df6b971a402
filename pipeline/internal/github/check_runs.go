package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// denialLasts spares the quota, which a refused request uses and an unchanged list does not.
const denialLasts = 5 * time.Minute

// denial is a permission that the token lacks in a repository.
type denial struct {
	repo       string
	permission permission
}

func (r repository) denial(p permission) denial { return denial{r.owner + "/" + r.name, p} }

func (c *Client) denied(d denial) bool {
	at, met := c.denials.Load(d)
	return met && time.Since(at.(time.Time)) < denialLasts
}

// checkRuns returns those that can be read. A fine-grained token cannot be given Checks, so it sees the jobs of Actions
// or none. An App can, so its refusal is an error.
func (c *Client) checkRuns(ctx context.Context, r repository, sha string) ([]checkRun, error) {
	for _, way := range []struct {
		takes permission
		list  func(context.Context, repository, string) ([]checkRun, error)
	}{{readChecks, c.listCheckRuns}, {readActions, c.listJobs}} {
		if c.denied(r.denial(way.takes)) {
			continue
		}
		runs, err := way.list(ctx, r, sha)
		if err == nil {
			return runs, nil
		}
		if c.app != nil || statusOf(err) != http.StatusForbidden {
			return nil, needs("list the check runs of commit "+sha, way.takes, err)
		}
		c.denials.Store(r.denial(way.takes), time.Now())
	}
	return nil, nil
}

// HiddenChecks says which checks of the repository Checks has had to leave out, and what to do. It is empty if none.
func (c *Client) HiddenChecks(repo string) string {
	switch {
	case !c.denied(denial{repo, readChecks}):
		return ""
	case c.denied(denial{repo, readActions}):
		return fmt.Sprintf("GitHub shows this token only statuses: grant %q for the jobs of Actions, or use a GitHub App for any check run", readActions)
	default:
		return "GitHub shows this token only statuses and the jobs of Actions: use a GitHub App for other check runs"
	}
}

func (c *Client) listCheckRuns(ctx context.Context, r repository, sha string) ([]checkRun, error) {
	return poll(ctx, c, r, "commits/"+sha+"/check-runs", url.Values{}, func(p checkRunPage) []checkRun { return p.Runs })
}

type workflowRun struct {
	ID int64 `json:"id"`
}

type workflowRunPage struct {
	Runs []workflowRun `json:"workflow_runs"`
}

// jobPage holds check runs, since a job has the id, the name and the result of its own.
type jobPage struct {
	Jobs []checkRun `json:"jobs"`
}

func (c *Client) listJobs(ctx context.Context, r repository, sha string) ([]checkRun, error) {
	runsOf := func(p workflowRunPage) []workflowRun { return p.Runs }
	workflows, err := poll(ctx, c, r, "actions/runs", url.Values{"head_sha": {sha}}, runsOf)
	if err != nil {
		return nil, err
	}
	var all []checkRun
	for _, workflow := range workflows {
		path := fmt.Sprintf("actions/runs/%d/jobs", workflow.ID)
		jobs, err := poll(ctx, c, r, path, url.Values{}, func(p jobPage) []checkRun { return p.Jobs })
		if err != nil {
			return nil, err
		}
		all = append(all, jobs...)
	}
	return all, nil
}
