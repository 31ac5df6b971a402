package fakeslack

import "net/http"

// Spoiled is what becomes of the reply to a call that has taken effect.
type Spoiled int

// Slack documents that a call may have succeeded although it answers internal_error.
const (
	WithAnError Spoiled = iota
	ByHangingUp
)

// SetDown makes every call answer 503, with no effect. Sockets that are open stay so.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// Spoil lets the next calls of a method take effect, and keeps that from the caller.
func (s *Server) Spoil(method string, how Spoiled, times int) {
	s.change(func() {
		m := s.method(method)
		m.spoiledLeft = times
		m.spoiled = how
	})
}

// Stall holds the calls of a method until resume is called. They then take effect, even if their callers have gone.
func (s *Server) Stall(method string) (resume func()) {
	stall := make(chan struct{})
	s.change(func() { s.method(method).stall = stall })
	return func() {
		s.change(func() { s.method(method).stall = nil })
		close(stall)
	}
}

// Stalled counts the calls of a method that have been held.
func (s *Server) Stalled(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.method(method).stalled
}

// DropSockets cuts every Socket Mode connection without a word, as a network does.
func (s *Server) DropSockets() {
	var sockets []*socket
	s.change(func() {
		sockets = s.sockets
		s.sockets = nil
	})
	for _, k := range sockets {
		_ = k.conn.Close()
	}
}

// reachable applies SetDown and Stall to a call.
func (s *Server) reachable(name string) (up bool) {
	var stall chan struct{}
	s.change(func() {
		m := s.method(name)
		up = !s.down
		stall = m.stall
		if !up {
			m.calls++
		} else if stall != nil {
			m.stalled++
		}
	})
	if up && stall != nil {
		select {
		case <-stall:
		case <-s.closed:
		}
	}
	return up
}

// spoil applies Spoil to a call that succeeded.
func (s *Server) spoil(name string) error {
	m := s.method(name)
	if m.spoiledLeft == 0 {
		return nil
	}
	m.spoiledLeft--
	if m.spoiled == ByHangingUp {
		return http.ErrAbortHandler
	}
	return refusal("internal_error")
}
