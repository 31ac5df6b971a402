package fakegithub

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// faults are the ways in which the server has been told to misbehave.
type faults struct {
	lag              int
	down, apiDown    bool
	hideActivity     bool
	hideMergeCommits bool
	limited          int // calls still to be refused
	limits           int // calls refused so far
	retryAfter       time.Duration
	flaky, calls     int            // one call in flaky fails
	refused          map[string]int // status by path suffix
}

// SetLag makes each commit's list of pull requests empty for its first n requests. The default is 1.
func (s *Server) SetLag(n int) { s.set(func(f *faults) { f.lag = n }) }

// SetDown makes the API and Git answer 503.
func (s *Server) SetDown(down bool) { s.set(func(f *faults) { f.down = down }) }

// SetAPIDown makes the API answer 503 while Git works.
func (s *Server) SetAPIDown(down bool) { s.set(func(f *faults) { f.apiDown = down }) }

// FailOneIn makes every nth API call answer 502. With 0, none does.
func (s *Server) FailOneIn(n int) { s.set(func(f *faults) { f.flaky = n }) }

// HideActivity empties the activity log, as when it lags or has expired.
func (s *Server) HideActivity(hide bool) { s.set(func(f *faults) { f.hideActivity = hide }) }

// HideMergeCommits leaves merge_commit_sha out of pull requests, as later API versions do.
func (s *Server) HideMergeCommits(hide bool) { s.set(func(f *faults) { f.hideMergeCommits = hide }) }

// Refuse answers API calls whose path ends in suffix with an error status. Status 0 undoes it.
func (s *Server) Refuse(suffix string, status int) {
	s.set(func(f *faults) { f.refused[suffix] = status })
}

// RateLimit refuses the next API calls, in each of GitHub's ways in turn: 429 with Retry-After, 403 with
// Retry-After, and 403 with the quota spent. The wait is rounded up to whole seconds.
func (s *Server) RateLimit(times int, retryAfter time.Duration) {
	s.set(func(f *faults) { f.limited, f.retryAfter = times, retryAfter })
}

func (s *Server) set(change func(*faults)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.faults)
}

// answer reports whether a fault has answered the API call.
func (f *faults) answer(w http.ResponseWriter, r *http.Request) bool {
	if f.down || f.apiDown {
		fail(w, http.StatusServiceUnavailable, "Service Unavailable")
		return true
	}
	f.calls++
	if f.flaky > 0 && f.calls%f.flaky == 0 {
		fail(w, http.StatusBadGateway, "Bad Gateway")
		return true
	}
	if f.limited > 0 {
		f.limit(w)
		return true
	}
	for suffix, status := range f.refused {
		if status != 0 && strings.HasSuffix(r.URL.Path, suffix) {
			fail(w, status, http.StatusText(status))
			return true
		}
	}
	return false
}

func (f *faults) limit(w http.ResponseWriter) {
	seconds := int64(math.Ceil(f.retryAfter.Seconds()))
	switch f.limits % 3 {
	case 0:
		w.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
		fail(w, http.StatusTooManyRequests, "You have exceeded a secondary rate limit.")
	case 1:
		w.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
		fail(w, http.StatusForbidden, "You have exceeded a secondary rate limit.")
	default:
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix()+seconds, 10))
		fail(w, http.StatusForbidden, "API rate limit exceeded.")
	}
	f.limited--
	f.limits++
}
