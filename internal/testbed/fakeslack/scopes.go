package fakeslack

import (
	"net/url"
	"slices"
	"strings"
)

// AppScopes are what the bot token is granted at the start: those of the app's manifest, as a test checks.
// A call that needs any other is a violation.
var AppScopes = []string{"chat:write", "commands", "files:write", "users:read", "channels:history", "groups:history", "usergroups:read"}

// missingScope is the refusal that says which scope a call takes, and which the token has.
type missingScope struct {
	status
	Needed   string `json:"needed"`
	Provided string `json:"provided"`
}

func (m missingScope) Error() string { return m.status.Error }

// Grant replaces the scopes of the bot token, as installing the app again does.
func (s *Server) Grant(scopes ...string) { s.change(func() { s.scopes = slices.Clone(scopes) }) }

// A scope says what a call needs to be granted, if anything.
type scope func(s *Server, args url.Values) string

func needs(name string) scope { return func(*Server, url.Values) string { return name } }

var noScope = needs("")

func historyScope(s *Server, args url.Values) string {
	if c := s.channels[args.Get("channel")]; c != nil && c.Private {
		return "groups:history"
	}
	return "channels:history"
}

func (s *Server) permit(method, needed string) error {
	if needed == "" || slices.Contains(s.scopes, needed) {
		return nil
	}
	if !slices.Contains(AppScopes, needed) {
		s.violate("%s: needs %s, which the app's manifest does not ask for", method, needed)
	}
	return missingScope{status{Error: "missing_scope"}, needed, strings.Join(s.scopes, ",")}
}
