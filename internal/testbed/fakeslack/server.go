package fakeslack

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

// The workspace, the app, and the credentials that the server accepts.
const (
	TeamID        = "T0STANDIN"
	AppID         = "A0PLANGATE"
	BotID         = "B0PLANGATE"
	BotUserID     = "U0PLANGATE"
	BotToken      = "xoxb-stand-in"
	AppToken      = "xapp-stand-in"
	SigningSecret = "stand-in-signing-secret"
)

const botName = "plangate"

// User is a person or bot whom the app can meet.
type User struct {
	ID, Name string
	// TeamID is empty for our workspace. Any other makes a Slack Connect outsider.
	TeamID                                  string
	Guest, SingleChannelGuest, Bot, Deleted bool
}

// Channel is a channel that the bot has joined. Name has no leading #.
type Channel struct {
	ID, Name string
	Private  bool
}

// Options describes the workspace.
type Options struct {
	Users    []User
	Channels []Channel
}

// Server is one workspace with one app installed. It is safe for concurrent use.
type Server struct {
	url     string
	http    *http.Server
	client  *http.Client
	closed  chan struct{}
	closing sync.Once

	mu       sync.Mutex
	now      func() time.Time
	revision int
	changed  chan struct{} // closed and replaced at each revision
	serial   int
	lastTS   time.Time

	scopes     []string
	users      map[string]User
	groups     map[string][]string
	channels   map[string]*channel
	names      blockkit.Names // replaced, never edited: snapshots share it
	ephemerals map[string][]Message
	modals     map[string][]View // each user's stack
	homes      map[string]View
	uploads    map[string]*upload
	triggers   map[string]*trigger
	responders map[string]*responder

	appURL  string // empty in Socket Mode
	tickets map[string]bool
	sockets []*socket
	acks    map[string]chan []byte

	down       bool
	methods    map[string]*methodState
	violations []string
}

// Start serves a workspace on a free loopback port.
func Start(opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Slack stand-in: %w", err)
	}
	s := &Server{
		url:        "http://" + listener.Addr().String(),
		client:     &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		closed:     make(chan struct{}),
		now:        time.Now,
		changed:    make(chan struct{}),
		scopes:     AppScopes,
		users:      map[string]User{},
		channels:   map[string]*channel{},
		names:      blockkit.Names{},
		ephemerals: map[string][]Message{},
		modals:     map[string][]View{},
		homes:      map[string]View{},
		uploads:    map[string]*upload{},
		triggers:   map[string]*trigger{},
		responders: map[string]*responder{},
		tickets:    map[string]bool{},
		acks:       map[string]chan []byte{},
		methods:    map[string]*methodState{},
	}
	for _, c := range opts.Channels {
		s.channels[c.ID] = &channel{Channel: c}
		s.names[c.ID] = c.Name
	}
	s.UpdateUser(User{ID: BotUserID, Name: botName, Bot: true})
	for _, u := range opts.Users {
		s.UpdateUser(u)
	}

	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /socket/{ticket}", s.serveSocket)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("POST /respond/{id}", s.serveResponseURL)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.change(func() { s.violate("unknown call %s %s", r.Method, r.URL.Path) })
		http.NotFound(w, r)
	})
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go s.http.Serve(listener) //nolint:errcheck // It ends only with Close.
	return s, nil
}

// Close stops the server and ends every Wait.
func (s *Server) Close() {
	s.closing.Do(func() {
		close(s.closed)
		_ = s.http.Close()
		s.Disconnect()
	})
}

// APIURL is the base URL of the Web API, with a trailing slash.
func (s *Server) APIURL() string { return s.url + "/api/" }

// DeliverOverHTTP turns Socket Mode off. From now on signed requests go to
// /slack/interactions, /slack/commands and /slack/events under baseURL.
func (s *Server) DeliverOverHTTP(baseURL string) {
	s.change(func() { s.appURL = strings.TrimSuffix(baseURL, "/") })
}

// UpdateUser adds a user, or replaces the one with the same id.
func (s *Server) UpdateUser(u User) {
	s.change(func() {
		s.users[u.ID] = u
		s.names = maps.Clone(s.names)
		s.names[u.ID] = u.Name
	})
}

// Violations lists what the app did wrong: unknown calls, invalid content,
// late or missing acknowledgements, and ignored rate limits. Errors that a
// correct app can meet, such as a bad token or a deleted message, are not listed.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Revision grows with every change of the server's state.
func (s *Server) Revision() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// Wait blocks until done returns true, asking again after each change of the
// server's state. done may call the server's accessors.
func (s *Server) Wait(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-s.closed:
			return net.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// change runs edit under the lock and then wakes those who wait.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.revision++
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

// newTS returns a timestamp that sorts after all earlier ones.
func (s *Server) newTS() string {
	t := time.UnixMicro(max(s.now().UnixMicro(), s.lastTS.UnixMicro()+1))
	s.lastTS = t
	return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000)
}
