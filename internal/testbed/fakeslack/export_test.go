package fakeslack

import "time"

// Advance moves the server's clock forward.
func (s *Server) Advance(d time.Duration) {
	s.change(func() {
		before := s.now
		s.now = func() time.Time { return before().Add(d) }
	})
}
