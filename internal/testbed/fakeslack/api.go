package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

// A method runs under the server's lock and returns the reply to encode.
type method struct {
	run   func(s *Server, args url.Values) (any, error)
	scope scope
}

var webAPI = map[string]method{
	"apps.connections.open":        {(*Server).openConnection, noScope},
	"auth.test":                    {(*Server).authTest, noScope},
	"chat.delete":                  {(*Server).deleteMessage, needs("chat:write")},
	"chat.getPermalink":            {(*Server).getPermalink, noScope},
	"chat.postEphemeral":           {(*Server).postEphemeral, needs("chat:write")},
	"chat.postMessage":             {(*Server).postMessage, needs("chat:write")},
	"chat.update":                  {(*Server).updateMessage, needs("chat:write")},
	"conversations.history":        {(*Server).history, historyScope},
	"conversations.replies":        {(*Server).replies, historyScope},
	"files.completeUploadExternal": {(*Server).completeUpload, needs("files:write")},
	"files.getUploadURLExternal":   {(*Server).getUploadURL, needs("files:write")},
	"usergroups.users.list":        {(*Server).groupMembers, needs("usergroups:read")},
	"users.info":                   {(*Server).userInfo, needs("users:read")},
	"views.open":                   {(*Server).openView, noScope},
	"views.publish":                {(*Server).publishView, noScope},
	"views.update":                 {(*Server).updateView, noScope},
}

// status starts every reply.
type status struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

var success = status{OK: true}

type paging struct {
	NextCursor string   `json:"next_cursor,omitempty"`
	Messages   []string `json:"messages,omitempty"`
}

// refusal is an error code that a correct app can meet.
type refusal string

func (r refusal) Error() string { return string(r) }

// fault is an error that only a faulty app meets, and so a violation.
func fault(code, format string, args ...any) error {
	return &blockkit.Error{Code: code, Problems: []string{fmt.Sprintf(format, args...)}}
}

type rateLimited time.Duration

func (rateLimited) Error() string { return "ratelimited" }

type methodState struct {
	calls int

	limitsLeft   int
	retryAfter   time.Duration
	blockedUntil time.Time
	quota        quota

	failuresLeft int
	failure      refusal

	spoiledLeft int
	spoiled     Spoiled

	stall   chan struct{} // closed when the calls may go on
	stalled int
}

// Calls counts the calls of a method, refused ones included. Here, and for
// RateLimit and Fail, "response_url" is a method too.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.method(method).calls
}

// RateLimit answers the next calls of a method with 429 and retryAfter, rounded
// up to whole seconds. A call before that time has passed is a violation.
func (s *Server) RateLimit(method string, times int, retryAfter time.Duration) {
	s.change(func() {
		m := s.method(method)
		m.limitsLeft = times
		m.retryAfter = (retryAfter + time.Second - 1).Truncate(time.Second)
	})
}

// Fail answers the next calls of a method with an error code, and no effect.
func (s *Server) Fail(method, slackError string, times int) {
	s.change(func() {
		m := s.method(method)
		m.failuresLeft = times
		m.failure = refusal(slackError)
	})
}

func (s *Server) method(name string) *methodState {
	if s.methods[name] == nil {
		s.methods[name] = &methodState{}
	}
	return s.methods[name]
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("method")
	s.serveCall(w, r, name, func(args url.Values) (any, error) {
		m, known := webAPI[name]
		if !known {
			return nil, fault("unknown_method", "the stand-in has no such method")
		}
		bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if err := authorize(name, cmp.Or(bearer, r.PostForm.Get("token"))); err != nil {
			return nil, err
		}
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
		if err := s.permit(name, m.scope(s, args)); err != nil {
			return nil, err
		}
		return m.run(s, args)
	})
}

func authorize(method, token string) error {
	switch {
	case token == "":
		return refusal("not_authed")
	case token != BotToken && token != AppToken:
		return refusal("invalid_auth")
	case (token == AppToken) != (method == "apps.connections.open"):
		return refusal("not_allowed_token_type")
	}
	return nil
}

func (s *Server) serveCall(w http.ResponseWriter, r *http.Request, name string, run func(url.Values) (any, error)) {
	args, err := arguments(r)
	if r.Context().Err() != nil || errors.Is(err, io.ErrUnexpectedEOF) {
		return // A caller that went away half-way has sent nothing wrong.
	}
	if !s.reachable(name) {
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
		return
	}
	var reply any
	s.change(func() {
		err = cmp.Or(s.admit(name), err)
		if err == nil {
			reply, err = run(args)
		}
		if err == nil {
			err = s.spoil(name)
		}
		if invalid, ok := errors.AsType[*blockkit.Error](err); ok {
			s.violate("%s: %v", name, invalid)
		}
	})
	if errors.Is(err, http.ErrAbortHandler) {
		panic(err) // net/http's way to hang up
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		reply = status{Error: err.Error()}
	}
	if invalid, ok := errors.AsType[*blockkit.Error](err); ok {
		reply = struct {
			status
			Details paging `json:"response_metadata"`
		}{status{Error: invalid.Code}, paging{Messages: invalid.Problems}}
	}
	if missing, ok := errors.AsType[missingScope](err); ok {
		reply = missing
	}
	if wait, ok := errors.AsType[rateLimited](err); ok {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(time.Duration(wait).Seconds()))))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_ = json.NewEncoder(w).Encode(reply) // The caller may have gone.
}

// admit counts a call and applies RateLimit and Fail to it.
func (s *Server) admit(name string) error {
	m := s.method(name)
	m.calls++
	early := m.blockedUntil.Sub(s.now())
	switch {
	case early > 0:
		s.violate("%s: called %v before Retry-After had passed", name, early)
		return rateLimited(early)
	case m.limitsLeft > 0:
		m.limitsLeft--
		m.blockedUntil = s.now().Add(m.retryAfter)
		return rateLimited(m.retryAfter)
	case m.failuresLeft > 0:
		m.failuresLeft--
		return m.failure
	}
	return m.spend(s.now())
}

// arguments reads a form or a JSON object.
func arguments(r *http.Request) (url.Values, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || r.ContentLength == 0 {
		if err := r.ParseForm(); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		} else if err != nil {
			return nil, fault("invalid_form_data", "%v", err)
		}
		return r.Form, nil
	}
	return flatten(r.Body)
}

// flatten reads a JSON object as a form, where nested JSON stays encoded.
func flatten(object io.Reader) (url.Values, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(object).Decode(&fields); err != nil {
		return nil, fault("invalid_json", "%v", err)
	}
	args := url.Values{}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		args.Set(name, text)
	}
	return args, nil
}

func isSet(args url.Values, name string) bool {
	set, _ := strconv.ParseBool(args.Get(name))
	return set
}
