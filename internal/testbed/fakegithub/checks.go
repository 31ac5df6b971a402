package fakegithub

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v66/github"
)

const actionsAppID = 15368

// SetCheck adds a newer run of a GitHub Actions job, in a suite of its own. With no conclusion it is in progress.
func (repo *Repo) SetCheck(sha, name, conclusion string) {
	repo.SetAppCheck(actionsAppID, sha, name, conclusion)
}

// SetAppCheck is SetCheck for any App.
func (repo *Repo) SetAppCheck(app int64, sha, name, conclusion string) {
	repo.report(sha, func(c *commit, id int64) delivery {
		action := "created"
		run := &github.CheckRun{
			ID: &id, Name: &name, HeadSHA: &sha, Status: new("in_progress"),
			HTMLURL:    new(fmt.Sprintf("%s/runs/%d", repo.webURL(), id)),
			App:        &github.App{ID: &app},
			CheckSuite: &github.CheckSuite{ID: &id},
		}
		if conclusion != "" {
			action = "completed"
			run.Status = new("completed")
			run.Conclusion = &conclusion
		}
		c.runs = slices.Insert(c.runs, 0, run)
		return newDelivery("check_run", github.CheckRunEvent{Action: &action, CheckRun: run, Repo: repo.json()})
	})
}

// SetStatus sets a commit status: pending, success, failure or error.
func (repo *Repo) SetStatus(sha, context, state string) {
	repo.report(sha, func(c *commit, id int64) delivery {
		c.statuses = slices.DeleteFunc(c.statuses, func(old *github.RepoStatus) bool { return old.GetContext() == context })
		c.statuses = append(c.statuses, &github.RepoStatus{
			ID: &id, Context: &context, State: &state, TargetURL: new(fmt.Sprintf("%s/builds/%d", repo.server.url, id)),
		})
		return newDelivery("status", github.StatusEvent{ID: &id, SHA: &sha, Context: &context, State: &state, Repo: repo.json()})
	})
}

func (repo *Repo) report(sha string, add func(c *commit, id int64) delivery) {
	repo.server.arrange(func() ([]delivery, error) {
		if repo.commits[sha] == nil {
			return nil, fmt.Errorf("%s has no commit %q to report on", repo.name, sha)
		}
		return []delivery{add(repo.commits[sha], repo.server.nextID())}, nil
	})
}

// listCheckRuns lists superseded runs too, as each is the latest of its own suite.
func (repo *Repo) listCheckRuns(w http.ResponseWriter, r *http.Request) {
	if c := repo.findCommit(w, r); c != nil {
		reply(w, r, github.ListCheckRunsResults{Total: new(len(c.runs)), CheckRuns: pageOf(repo.server, w, r, c.runs)})
	}
}

// getCombinedStatus ignores check runs, and is pending when there is no status at all.
func (repo *Repo) getCombinedStatus(w http.ResponseWriter, r *http.Request) {
	c := repo.findCommit(w, r)
	if c == nil {
		return
	}
	has := func(state string) bool {
		return slices.ContainsFunc(c.statuses, func(s *github.RepoStatus) bool { return s.GetState() == state })
	}
	state := "success"
	if has("failure") || has("error") {
		state = "failure"
	} else if has("pending") || len(c.statuses) == 0 {
		state = "pending"
	}
	reply(w, r, github.CombinedStatus{State: &state, SHA: &c.sha, TotalCount: new(len(c.statuses)), Statuses: pageOf(repo.server, w, r, c.statuses)})
}
