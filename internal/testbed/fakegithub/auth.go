package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v66/github"
)

// grant is what a token opens. The zero value, which the personal token has, opens everything for ever.
type grant struct {
	owner   string
	repos   []int64 // if narrowed
	expires time.Time
}

func (g grant) opens(repo *Repo) bool {
	return (g.owner == "" || g.owner == repo.owner()) && (len(g.repos) == 0 || slices.Contains(g.repos, repo.id))
}

func (g grant) login() string {
	if g.owner == "" {
		return TokenLogin
	}
	return AppLogin
}

// getSelf is not for installations, which are no users.
func (s *Server) getSelf(w http.ResponseWriter, r *http.Request, g grant) {
	if g.login() != TokenLogin {
		s.violate(w, r, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, r, github.User{Login: new(TokenLogin)})
}

func getApp(w http.ResponseWriter, r *http.Request) {
	reply(w, r, github.App{ID: new(int64(AppID)), Slug: new(appSlug)})
}

// AppKey is the App's private key, in PEM. The App is installed on the owner of every repository.
func (s *Server) AppKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(s.appKey())})
}

// ExpireTokens ends every installation token issued so far, ahead of its hour.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.grants)
}

func newAppKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // Only a bad key size fails.
	}
	return key
}

func (s *Server) grantOf(token string) (grant, bool) {
	if token == Token {
		return grant{}, true
	}
	g, ok := s.grants[token]
	return g, ok && time.Now().Before(g.expires)
}

// withToken admits the personal token and installation tokens.
func (s *Server) withToken(next func(http.ResponseWriter, *http.Request, grant)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if scheme != "Bearer" && scheme != "token" {
			s.violate(w, r, http.StatusUnauthorized, "Requires authentication")
		} else if g, ok := s.grantOf(token); !ok {
			fail(w, http.StatusUnauthorized, "Bad credentials")
		} else {
			next(w, r, g)
		}
	}
}

// asApp admits only the App's own JWT.
func (s *Server) asApp(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.RegisteredClaims
		token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		key := func(*jwt.Token) (any, error) { return &s.appKey().PublicKey, nil }
		_, err := jwt.ParseWithClaims(token, &claims, key, jwt.WithValidMethods([]string{"RS256"}))
		switch {
		case err != nil || !bearer || claims.Issuer != strconv.Itoa(AppID):
			fail(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
		case claims.IssuedAt == nil || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute:
			s.violate(w, r, http.StatusUnauthorized, "the JWT needs iat, and an exp within 10 minutes")
		default:
			next(w, r)
		}
	}
}

func (s *Server) installation(owner string) *github.Installation {
	return &github.Installation{
		ID:      new(int64(slices.Index(s.owners, owner) + 1)),
		AppID:   new(int64(AppID)),
		Account: &github.User{Login: &owner},
	}
}

func (s *Server) listInstallations(w http.ResponseWriter, r *http.Request) {
	replyPage(s, w, r, s.owners, s.installation)
}

func (s *Server) getInstallation(w http.ResponseWriter, r *http.Request) {
	if repo := s.findRepo(w, r, grant{}); repo != nil {
		reply(w, r, s.installation(repo.owner()))
	}
}

func (s *Server) createToken(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 1 || id > len(s.owners) {
		fail(w, http.StatusNotFound, "Not Found")
		return
	}
	var options github.InstallationTokenOptions
	if err := json.NewDecoder(r.Body).Decode(&options); err != nil && !errors.Is(err, io.EOF) {
		s.violate(w, r, http.StatusBadRequest, "Problems parsing JSON")
		return
	}
	g := grant{owner: s.owners[id-1], repos: options.RepositoryIDs, expires: time.Now().Add(time.Hour)}
	token := fmt.Sprintf("ghs_%d_%s.%s-%s_%s.%s", AppID, rand.Text(), rand.Text(), rand.Text(), rand.Text(), rand.Text())
	s.grants[token] = g
	writeJSON(w, http.StatusCreated, github.InstallationToken{Token: &token, ExpiresAt: &github.Timestamp{Time: g.expires}})
}
