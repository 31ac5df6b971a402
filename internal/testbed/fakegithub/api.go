package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	apiVersion     = "2022-11-28"
	maxPullCommits = 250
)

// routes are served with the server's lock held.
func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(pattern string, next http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-GitHub-Api-Version") != apiVersion {
				s.violate(w, r, http.StatusBadRequest, "X-GitHub-Api-Version must be "+apiVersion)
				return
			}
			next(w, r)
		})
	}
	get := func(path string, next http.HandlerFunc) { handle("GET "+path, next) }
	write := func(method, path string, next func(repo *Repo, w http.ResponseWriter, r *http.Request, login string)) {
		handle(method+" /repos/{owner}/{repo}"+path, s.withToken(func(w http.ResponseWriter, r *http.Request, g grant) {
			if repo := s.findRepo(w, r, g); repo != nil {
				next(repo, w, r, g.login())
			}
		}))
	}
	inRepo := func(path string, next func(*Repo, http.ResponseWriter, *http.Request)) {
		get("/repos/{owner}/{repo}"+path, s.withToken(func(w http.ResponseWriter, r *http.Request, g grant) {
			if repo := s.findRepo(w, r, g); repo != nil {
				next(repo, w, r)
			}
		}))
	}
	mux.HandleFunc("/", s.unknownCall)
	mux.HandleFunc("POST /app/installations/{id}/access_tokens", s.asApp(s.createToken)) // ghinstallation names no version.
	get("/app/installations", s.asApp(s.listInstallations))
	get("/repos/{owner}/{repo}/installation", s.asApp(s.getInstallation))
	get("/orgs/{org}/installation", s.asApp(s.getOrgInstallation))
	get("/orgs/{org}/teams/{slug}/members", s.withToken(s.listTeamMembers))
	get("/app", s.asApp(getApp))
	get("/user", s.withToken(s.getSelf))
	get("/users/{login}", s.withToken(s.getUser))
	inRepo("", (*Repo).getRepo)
	inRepo("/activity", (*Repo).listActivity)
	inRepo("/commits/{ref...}", (*Repo).getCommit)
	inRepo("/commits/{sha}/pulls", (*Repo).listCommitPulls)
	inRepo("/pulls/{number}", (*Repo).getPull)
	inRepo("/pulls/{number}/commits", (*Repo).listPullCommits)
	inRepo("/pulls/{number}/reviews", (*Repo).listReviews)
	inRepo("/pulls", (*Repo).listPulls)
	inRepo("/commits/{sha}/check-runs", (*Repo).listCheckRuns)
	inRepo("/actions/runs", (*Repo).listWorkflowRuns)
	inRepo("/actions/runs/{id}/jobs", (*Repo).listJobs)
	inRepo("/commits/{sha}/status", (*Repo).getCombinedStatus)
	inRepo("/issues/{number}/comments", (*Repo).listComments)
	write(http.MethodPost, "/issues/{number}/comments", (*Repo).createComment)
	write(http.MethodPatch, "/issues/comments/{id}", (*Repo).editComment)
	return mux
}

// findRepo returns the repository that the path names, or answers the call itself.
func (s *Server) findRepo(w http.ResponseWriter, r *http.Request, g grant) *Repo {
	name := r.PathValue("owner") + "/" + r.PathValue("repo")
	repo := s.repos[strings.ToLower(name)]
	switch {
	case repo == nil || !g.opens(repo):
		fail(w, http.StatusNotFound, "Not Found")
	case !strings.EqualFold(repo.name, name):
		rest := strings.TrimPrefix(r.URL.RequestURI(), "/repos/"+name)
		status := http.StatusMovedPermanently
		if r.Method != http.MethodGet {
			status = http.StatusTemporaryRedirect
		}
		http.Redirect(w, r, s.APIURL()+"repos/"+repo.name+rest, status)
	default:
		return repo
	}
	return nil
}

func (repo *Repo) getRepo(w http.ResponseWriter, r *http.Request) { reply(w, r, repo.json()) }

func (repo *Repo) getCommit(w http.ResponseWriter, r *http.Request) {
	ref := r.PathValue("ref")
	branch, qualified := strings.CutPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
	c := repo.branches[branch]
	if c == nil && !qualified {
		c = repo.commits[ref]
	}
	switch {
	case c == nil && !qualified && strings.Contains(ref, "/"):
		repo.server.unknownCall(w, r)
	case c == nil:
		fail(w, http.StatusUnprocessableEntity, "No commit found for SHA: "+ref)
	case !strings.HasSuffix(r.Header.Get("Accept"), ".sha"):
		body := repo.server.commitJSON(c)
		body.HTMLURL = repo.webURL() + "/commit/" + c.sha
		reply(w, r, body)
	case !notModified(w, r, `"`+c.sha+`"`):
		fmt.Fprint(w, c.sha)
	}
}

func (repo *Repo) findCommit(w http.ResponseWriter, r *http.Request) *commit {
	c := repo.commits[r.PathValue("sha")]
	if c == nil {
		fail(w, http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("sha"))
	}
	return c
}

func (repo *Repo) listCommitPulls(w http.ResponseWriter, r *http.Request) {
	c := repo.findCommit(w, r)
	if c == nil {
		return
	}
	var pulls []*pull
	c.asked++
	if c.asked > repo.server.faults.lag {
		for _, p := range c.pulls {
			if p.merger != nil || !p.closed && !repo.branches[defaultBranch].contains(c) {
				pulls = append(pulls, p)
			}
		}
	}
	replyPage(repo.server, w, r, pulls, repo.shortPullJSON)
}

func (repo *Repo) findPull(w http.ResponseWriter, r *http.Request) *pull {
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil || number < 1 || number > len(repo.pulls) {
		fail(w, http.StatusNotFound, "Not Found")
		return nil
	}
	return repo.pulls[number-1]
}

func (repo *Repo) getPull(w http.ResponseWriter, r *http.Request) {
	if p := repo.findPull(w, r); p != nil {
		reply(w, r, stackedPullJSON{repo.pullJSON(p), p.stack})
	}
}

func (repo *Repo) listPullCommits(w http.ResponseWriter, r *http.Request) {
	if p := repo.findPull(w, r); p != nil {
		replyPage(repo.server, w, r, p.commits[:min(len(p.commits), maxPullCommits)], repo.server.commitJSON)
	}
}

// listActivity pages by cursor, newest first, and ignores page numbers.
func (repo *Repo) listActivity(w http.ResponseWriter, r *http.Request) {
	end := len(repo.moves)
	if cursor := r.FormValue("after"); cursor != "" {
		if _, err := fmt.Sscanf(cursor, "cursor%d", &end); err != nil || end < 0 || end > len(repo.moves) {
			repo.server.violate(w, r, http.StatusUnprocessableEntity, "invalid cursor")
			return
		}
	}
	branch := strings.TrimPrefix(r.FormValue("ref"), "refs/heads/")
	page := []activityJSON{}
	for i, m := range slices.Backward(repo.moves[:end]) {
		if repo.server.faults.hideActivity || branch != "" && m.branch != branch {
			continue
		}
		if len(page) == pageSize(r) {
			repo.server.linkNext(w, r, "after", fmt.Sprintf("cursor%d", i+1))
			break
		}
		page = append(page, m.json())
	}
	reply(w, r, page)
}
