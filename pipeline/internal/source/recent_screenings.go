package source

import (
	"slices"
	"sync"

	"github.com/plangate/plangate/pipeline/internal/previewcode"
)

// recentScreenings spares a preview the second reading: its trusted commit was mostly the head of an earlier one.
type recentScreenings struct {
	mu     sync.Mutex
	latest []screened // oldest first
}

// recent goes by content, so it can serve the whole process.
var recent recentScreenings

type screened struct {
	inputs string
	found  previewcode.Found
}

// once calls read unless it was lately called for the same inputs. Callers share the result, and must not change it.
func (r *recentScreenings) once(inputs string, read func() (previewcode.Found, error)) (found previewcode.Found, err error) {
	const kept = 64
	same := func(s screened) bool { return s.inputs == inputs }
	r.mu.Lock()
	at := slices.IndexFunc(r.latest, same)
	if at >= 0 {
		found = r.latest[at].found
	}
	r.mu.Unlock()
	if at < 0 {
		if found, err = read(); err != nil {
			return found, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = append(slices.DeleteFunc(r.latest, same), screened{inputs, found})
	r.latest = slices.Delete(r.latest, 0, max(0, len(r.latest)-kept))
	return found, nil
}
