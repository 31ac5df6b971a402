package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// User is an account or, with no ID and Login, a contributor who has none.
// Name defaults to the login, and Email to the account's noreply address.
type User struct {
	ID    int64
	Login string
	Email string
	Name  string
}

// Ghost is the login to act under for an account that has since been deleted. The API gives null for it.
const Ghost = "ghost"

var (
	webFlow    = &User{ID: 19864447, Login: "web-flow", Name: "GitHub", Email: "noreply@github.com"}
	mergeQueue = &User{ID: 118344674, Login: "github-merge-queue[bot]"}
	ghost      = &User{ID: 10137, Login: Ghost, Name: "Former colleague", Email: "former@example.com"}
)

func (u *User) builtIn() bool { return u == webFlow || u == mergeQueue || u == ghost }

func (u *User) noreply() string { return fmt.Sprintf("%d+%s@users.noreply.github.com", u.ID, u.Login) }

func (u *User) signature() signature {
	email := cmp.Or(u.Email, u.noreply())
	mailbox, _, _ := strings.Cut(email, "@")
	return signature{name: cmp.Or(u.Name, u.Login, mailbox), email: email}
}

func (s *Server) addUser(u User) error {
	switch {
	case (u.ID == 0) != (u.Login == ""), u.Login == "" && u.Email == "":
		return fmt.Errorf("user %+v needs both an ID and a Login, or an Email and neither", u)
	case s.userByLogin(u.Login) != nil:
		return fmt.Errorf("the login %q is taken", u.Login)
	}
	s.users = append(s.users, &u)
	return nil
}

func (s *Server) userByLogin(login string) *User {
	for _, u := range s.users {
		if login != "" && strings.EqualFold(u.Login, login) {
			return u
		}
	}
	return nil
}

func (s *Server) userByEmail(email string) *User {
	for _, u := range s.users {
		if strings.EqualFold(u.Email, email) || u.ID != 0 && strings.EqualFold(u.noreply(), email) {
			return u
		}
	}
	return nil
}

// actor finds the account that pushes, opens or merges.
func (s *Server) actor(login string) (*User, error) {
	if u := s.userByLogin(login); u != nil {
		return u, nil
	}
	return nil, fmt.Errorf("there is no account %q: pass it to Start", login)
}

// signatureOf turns a login or an e-mail address into what Git records.
func (s *Server) signatureOf(who string, fallback *User) (signature, error) {
	if who == "" {
		return fallback.signature(), nil
	}
	if strings.Contains(who, "@") {
		u := cmp.Or(s.userByEmail(who), &User{Email: who})
		return signature{name: u.signature().name, email: who}, nil
	}
	u, err := s.actor(who)
	if err != nil {
		return signature{}, err
	}
	return u.signature(), nil
}

func (s *Server) getUser(w http.ResponseWriter, r *http.Request, _ grant) {
	account := s.userByLogin(r.PathValue("login")).json()
	if account == nil {
		fail(w, http.StatusNotFound, "Not Found")
		return
	}
	reply(w, r, account)
}
