package fakegithub

import (
	"crypto/rsa"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The credentials that the server accepts, and signs webhooks with.
const (
	Token         = "ghp_standInTokenThatOpensNothingReal0000"
	WebhookSecret = "stand-in-webhook-secret"
	AppID         = 4242
)

// The logins under which the personal token and the App write.
const (
	TokenLogin = "plangate-bot"
	AppLogin   = appSlug + "[bot]"

	appSlug = "plangate"
)

// apiRoot is neither github.com's nor Enterprise Server's, so that a client that rewrites its base URL is caught.
const apiRoot = "/rest"

// Server is one GitHub. Its methods, and those of its repositories, are safe for concurrent use.
type Server struct {
	dir    string
	git    string
	url    string
	http   *http.Server
	api    *http.ServeMux
	appKey func() *rsa.PrivateKey

	mu         sync.Mutex
	users      []*User
	teams      map[string][]*User
	repos      map[string]*Repo // by lower-case name, former names included
	owners     []string         // the App's installation n is on owners[n-1]
	grants     map[string]grant // by installation token
	faults     faults
	webhookURL string
	lastPush   *delivery
	requests   []string
	violations []string
	quotaUsed  int
	lastID     int64
	changed    chan struct{} // closed and replaced at each change
}

// Start serves on a free loopback port and keeps its repositories under dir.
func Start(dir string, users ...User) (*Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("the GitHub stand-in needs git: %w", err)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{
		dir:     dir,
		git:     git,
		appKey:  sync.OnceValue(newAppKey),
		users:   []*User{webFlow, mergeQueue, ghost},
		repos:   map[string]*Repo{},
		teams:   map[string][]*User{},
		grants:  map[string]grant{},
		changed: make(chan struct{}),
		faults:  faults{lag: 1, refused: map[string]int{}},
	}
	for _, user := range users {
		if err := s.addUser(user); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.url = "http://" + listener.Addr().String()
	s.api = s.routes()
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: 10 * time.Second}
	go s.http.Serve(listener) //nolint:errcheck // It ends only with Close.
	return s, nil
}

// Close stops serving. The repositories stay on disk.
func (s *Server) Close() { _ = s.http.Close() }

// APIURL is the base of the REST API, with a trailing slash.
func (s *Server) APIURL() string { return s.url + apiRoot + "/" }

// Requests lists the calls received so far, like "GET /repos/acme/infra/pulls/1", without their queries.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// QuotaUsed counts the API calls that were not answered with 304.
func (s *Server) QuotaUsed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.quotaUsed
}

// Violations lists the calls that no correct client makes. A test should end with none.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if page := webPage.FindStringSubmatch(r.URL.Path); page != nil {
		s.serveWeb(w, r, page[1], page[2], page[3])
		return
	}
	if !strings.HasPrefix(r.URL.Path, apiRoot+"/") {
		s.serveGit(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake()
	s.quotaUsed++
	s.requests = append(s.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, apiRoot))
	if !s.faults.answer(w, r) {
		http.StripPrefix(apiRoot, s.api).ServeHTTP(w, r)
	}
	if etag := w.Header().Get("ETag"); etag != "" && etag == r.Header.Get("If-None-Match") {
		s.quotaUsed--
	}
}

// violate records a client's mistake and refuses the call.
func (s *Server) violate(w http.ResponseWriter, r *http.Request, status int, why string) {
	s.violations = append(s.violations, fmt.Sprintf("%s %s: %s", r.Method, r.URL.Path, why))
	fail(w, status, why)
}

func (s *Server) unknownCall(w http.ResponseWriter, r *http.Request) {
	s.violate(w, r, http.StatusNotFound, "unknown call")
}

// Rename changes a login, which becomes free, or a repository's "owner/name", which then redirects.
func (s *Server) Rename(from, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if repo := s.repos[strings.ToLower(from)]; repo != nil {
		repo.name = to
		s.register(repo)
	} else if user := s.userByLogin(from); user != nil && !user.builtIn() {
		user.Login = to
	} else {
		s.violations = append(s.violations, fmt.Sprintf("Rename: there is no user or repository %q", from))
	}
}
