package fakegithub

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// webPage is the address of a pull request or a commit, as a card links to it.
var webPage = regexp.MustCompile(`^/([^/]+/[^/]+)/(pull|commit)/([0-9a-f]+)$`)

// serveWeb shows the commits behind a link, so that a visitor of the demo can read what they approve.
func (s *Server) serveWeb(w http.ResponseWriter, r *http.Request, name, kind, id string) {
	dir, heading, commits := s.behindPage(name, kind, id)
	if len(commits) == 0 {
		http.NotFound(w, r)
		return
	}
	text, err := s.runGit(nil, append([]string{"-C", dir, "show"}, commits...)...)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	fmt.Fprintf(w, "%s\n\n%s", heading, text)
}

func (s *Server) behindPage(name, kind, id string) (dir, heading string, commits []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	repo := s.repos[strings.ToLower(name)]
	if repo == nil {
		return "", "", nil
	}
	if kind == "commit" && repo.commits[id] != nil {
		return repo.dir, repo.name, []string{id}
	}
	for _, p := range repo.pulls {
		if kind == "pull" && strconv.Itoa(p.number) == id {
			heading = fmt.Sprintf("%s #%d: %s, by %s", repo.name, p.number, p.title, p.author.Login)
			for _, c := range p.commits {
				commits = append(commits, c.sha)
			}
		}
	}
	return repo.dir, heading, commits
}
