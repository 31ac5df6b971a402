package fakegithub

import (
	"net/http"
	"slices"

	"github.com/google/go-github/v66/github"
)

// SetTeam makes the team "org/slug", or replaces its members. With no logins, it deletes the team.
func (s *Server) SetTeam(name string, logins ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teams[name] = nil
	for _, login := range logins {
		s.teams[name] = append(s.teams[name], s.userByLogin(login))
	}
}

func (s *Server) listTeamMembers(w http.ResponseWriter, r *http.Request, g grant) {
	org := r.PathValue("org")
	members := s.teams[org+"/"+r.PathValue("slug")]
	if members == nil || g.owner != "" && g.owner != org {
		fail(w, http.StatusNotFound, "Not Found")
		return
	}
	replyPage(s, w, r, members, func(u *User) *github.User { return u.json() })
}

func (s *Server) getOrgInstallation(w http.ResponseWriter, r *http.Request) {
	if org := r.PathValue("org"); slices.Contains(s.owners, org) {
		reply(w, r, s.installation(org))
	} else {
		fail(w, http.StatusNotFound, "Not Found")
	}
}
