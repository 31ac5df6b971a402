package fakeslack

import (
	"slices"
	"time"
)

// quota is a standing rate limit. The zero quota allows everything.
type quota struct {
	calls    int
	per      time.Duration
	admitted []time.Time // within the last period, oldest first
	refused  int
}

// SetQuota allows a method so many calls in any period, with no burst beyond that. The others get a 429 that says
// when there will be room, and calling sooner is a violation.
func (s *Server) SetQuota(method string, calls int, per time.Duration) {
	s.change(func() { s.method(method).quota = quota{calls: calls, per: per} })
}

// OverQuota counts the calls of a method that its quota has refused.
func (s *Server) OverQuota(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.method(method).quota.refused
}

// spend counts a call against the method's quota, or refuses it.
func (m *methodState) spend(now time.Time) error {
	q := &m.quota
	if q.calls == 0 {
		return nil
	}
	q.admitted = slices.DeleteFunc(q.admitted, func(t time.Time) bool { return now.Sub(t) >= q.per })
	if len(q.admitted) < q.calls {
		q.admitted = append(q.admitted, now)
		return nil
	}
	q.refused++
	wait := (q.admitted[0].Add(q.per).Sub(now) + time.Second - 1).Truncate(time.Second)
	m.blockedUntil = now.Add(wait)
	return rateLimited(wait)
}
