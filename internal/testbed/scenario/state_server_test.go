package scenario

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// stateServer is a backend for Terraform's http protocol. As with any remote backend, a lock outlives its holder.
type stateServer struct {
	url string

	mutex    sync.Mutex
	state    []byte
	lock     []byte
	readOnly bool
}

// remoteState moves the repository's state to a new server. Call it before the bot starts.
func (w *world) remoteState() *stateServer {
	s := &stateServer{}
	server := httptest.NewServer(s)
	w.t.Cleanup(server.Close)
	s.url = server.URL
	w.push(lee, "Keep the state remotely", files{"terraform/backend.tf": fmt.Sprintf(`terraform {
  backend "http" {
    address        = %[1]q
    lock_address   = %[1]q
    unlock_address = %[1]q
  }
}
`, s.url)})
	return s
}

func (s *stateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case r.Method == "LOCK" && s.lock != nil:
		w.WriteHeader(http.StatusLocked)
		_, _ = w.Write(s.lock)
	case r.Method == "LOCK":
		s.lock = body
	case r.Method == "UNLOCK":
		s.lock = nil
	case r.Method == http.MethodGet:
		_, _ = w.Write(s.state)
	case s.readOnly:
		w.WriteHeader(http.StatusForbidden)
	default:
		s.state = body
	}
}

func (s *stateServer) change(edit func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edit()
}

func (s *stateServer) read() (state, lock string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return string(s.state), string(s.lock)
}
