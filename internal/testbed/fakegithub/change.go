package fakegithub

import "context"

// Wait returns once done is true, or with the cause of ctx's end. It asks at once, and again after each change
// and each API call. done may read from the server.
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
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// wake needs the lock.
func (s *Server) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// change runs apply under the lock, and then sends its webhooks, whose receiver may well call back.
func (s *Server) change(apply func() ([]delivery, error)) error {
	s.mu.Lock()
	deliveries, err := apply()
	s.wake()
	s.mu.Unlock()
	s.deliver(deliveries...)
	return err
}

// arrange is change for what only a mistaken test can get wrong. The mistake becomes a violation.
func (s *Server) arrange(apply func() ([]delivery, error)) {
	if err := s.change(apply); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.violations = append(s.violations, err.Error())
	}
}

// nextID gives ids that rise, and that do not fit in 32 bits.
func (s *Server) nextID() int64 {
	s.lastID++
	return 1<<32 + s.lastID
}
