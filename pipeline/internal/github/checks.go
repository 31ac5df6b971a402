package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
)

// CheckState is how a check stands. Its zero value is none of the states, so an absent check has not passed.
type CheckState int

// The states, from best to worst.
const (
	CheckPassed  CheckState = iota + 1
	CheckSkipped            // which says nothing of the commit
	CheckPending
	CheckFailed
)

// Check is a check run or a commit status.
type Check struct {
	Name  string
	State CheckState
	Word  string // GitHub's own, such as skipped or timed_out
	URL   string // chosen by whoever reported the check; may be empty
}

// Checks returns a commit's check runs and statuses by name; an absent name never ran there. Each source counts with
// its newest result, and the worst source wins. While nothing changes, asking again costs no quota.
func (c *Client) Checks(ctx context.Context, repo, sha string) (map[string]Check, error) {
	if !commitID.MatchString(sha) {
		return nil, fmt.Errorf("%s: %q is not a commit id", repo, sha)
	}
	r, err := c.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	runs, err := c.checkRuns(ctx, r, sha)
	if err != nil {
		return nil, c.failed(repo, err)
	}
	statuses, err := poll(ctx, c, r, "commits/"+sha+"/status", url.Values{}, func(p statusPage) []commitStatus { return p.Statuses })
	if err != nil {
		return nil, c.failed(repo, needs("list the statuses of commit "+sha, readStatuses, err))
	}
	checks := map[string]Check{}
	keepWorst := func(check Check) {
		if check.State > checks[check.Name].State {
			checks[check.Name] = check
		}
	}
	for _, run := range newestRuns(runs) {
		keepWorst(run.check())
	}
	for _, status := range statuses {
		keepWorst(status.check())
	}
	return checks, nil
}

type checkRunPage struct {
	Runs []checkRun `json:"check_runs"`
}

type checkRun struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"html_url"`
	App        struct {
		ID int64 `json:"id"`
	} `json:"app"`
}

// newestRuns keeps one run for each app and name. GitHub's own filter does so only within a suite.
// A skipped run hides no other: a workflow for both pushes and pull requests runs twice on a commit, and may skip a job once.
func newestRuns(runs []checkRun) []checkRun {
	slices.SortFunc(runs, func(a, b checkRun) int {
		return cmp.Or(cmp.Compare(a.App.ID, b.App.ID), cmp.Compare(a.Name, b.Name), cmp.Compare(b.rank(), a.rank()))
	})
	return slices.CompactFunc(runs, func(a, b checkRun) bool { return a.App == b.App && a.Name == b.Name })
}

func (run checkRun) rank() int64 {
	if run.check().State == CheckSkipped {
		return 0
	}
	return run.ID
}

// check is stricter than branch protection, which passes a job that was skipped because another failed.
func (run checkRun) check() Check {
	check := Check{Name: run.Name, State: CheckFailed, Word: run.Conclusion, URL: run.URL}
	switch {
	case run.Status != "completed":
		check.State = CheckPending
		check.Word = run.Status
	case run.Conclusion == "success":
		check.State = CheckPassed
	case run.Conclusion == "skipped":
		check.State = CheckSkipped
	}
	return check
}

// statusPage is part of the combined status, which lists only the newest status of each context.
type statusPage struct {
	Statuses []commitStatus `json:"statuses"`
}

type commitStatus struct {
	Context string `json:"context"`
	State   string `json:"state"`
	URL     string `json:"target_url"`
}

func (s commitStatus) check() Check {
	check := Check{Name: s.Context, State: CheckFailed, Word: s.State, URL: s.URL}
	switch s.State {
	case "success":
		check.State = CheckPassed
	case "pending":
		check.State = CheckPending
	}
	return check
}
