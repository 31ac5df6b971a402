package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// River drops a notification that closely follows another, sends none when a snooze ends, and polls to make up for both.
// The store wakes the workers itself in each case, so that an idle bot need hardly poll.
const (
	// fallbackPoll finds a job whose waking was lost, as with a node that died.
	fallbackPoll = 5 * time.Second
	insertTopic  = "river_insert"
)

func wakingOf(queue string) *riverdriver.Notification {
	return &riverdriver.Notification{Topic: insertTopic, Payload: fmt.Sprintf(`{"queue": %q}`, queue)}
}

// wakeAt wakes a queue just after due, unless ctx has ended by then.
func (s *Store) wakeAt(ctx context.Context, due time.Time, queue string) {
	const margin = 10 * time.Millisecond // for rounding, and for the database's clock
	time.AfterFunc(time.Until(due)+margin, func() {
		if ctx.Err() == nil {
			s.engine.wake(ctx, queue)
		}
	})
}
