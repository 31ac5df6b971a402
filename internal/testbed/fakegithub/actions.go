package fakegithub

import (
	"fmt"
	"net/http"

	"github.com/google/go-github/v66/github"
)

// listWorkflowRuns has a workflow run for each check run of Actions, with that as its one job.
func (repo *Repo) listWorkflowRuns(w http.ResponseWriter, r *http.Request) {
	var workflows []*github.WorkflowRun
	if c := repo.commits[r.FormValue("head_sha")]; c != nil {
		for _, run := range c.runs {
			if run.GetApp().GetID() == actionsAppID {
				workflows = append(workflows, &github.WorkflowRun{ID: run.CheckSuite.ID, HeadSHA: run.HeadSHA})
			}
		}
	}
	reply(w, r, github.WorkflowRuns{TotalCount: new(len(workflows)), WorkflowRuns: pageOf(repo.server, w, r, workflows)})
}

func (repo *Repo) listJobs(w http.ResponseWriter, r *http.Request) {
	for _, c := range repo.commits {
		for _, run := range c.runs {
			if fmt.Sprint(run.CheckSuite.GetID()) == r.PathValue("id") {
				job := &github.WorkflowJob{ID: run.ID, Name: run.Name, Status: run.Status, Conclusion: run.Conclusion, HTMLURL: run.HTMLURL}
				reply(w, r, github.Jobs{TotalCount: new(1), Jobs: []*github.WorkflowJob{job}})
				return
			}
		}
	}
	fail(w, http.StatusNotFound, "Not Found")
}
