package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/plangate/plangate/policy"
)

// Event is one entry of the audit record. Entries are only ever added.
type Event struct {
	ID     int64         `json:"id"`
	At     time.Time     `json:"at"`
	Kind   EventKind     `json:"kind"`
	Env    string        `json:"env,omitempty"`
	Run    int64         `json:"run,omitempty"`
	State  policy.State  `json:"state,omitempty"`
	Digest string        `json:"digest,omitempty"`
	Action policy.Action `json:"action,omitempty"`
	By     string        `json:"by,omitempty"`
	Slack  string        `json:"slack,omitempty"`
	Text   string        `json:"text,omitempty"`
	// Settings is the configuration that came into force, without its secrets.
	Settings json.RawMessage `json:"settings,omitempty"`
}

// EventKind says what an Event records.
type EventKind string

// The kinds of Event.
const (
	Moved      EventKind = "state"
	Decided    EventKind = "decision"
	Refused    EventKind = "refusal"
	Configured EventKind = "configuration"
	Announced  EventKind = "announcement"
)

// Record adds an event to the audit record, and returns its id.
func (t *Tx) Record(ctx context.Context, e Event) (id int64, err error) {
	if e.ID, err = t.next(ctx, "events"); err != nil {
		return 0, err
	}
	return e.ID, t.execBody(ctx, `INSERT INTO events (body, id, at, env, run) VALUES ($1, $2, $3, $4, $5)`,
		e, e.ID, e.At.UnixMilli(), e.Env, e.Run)
}

// Event returns one event.
func (r reader) Event(ctx context.Context, id int64) (*Event, error) {
	e, err := body[Event](ctx, r, `SELECT body FROM events WHERE id = $1`, id)
	if e == nil && err == nil {
		return nil, fmt.Errorf("event %d: %w", id, ErrNotFound)
	}
	return e, err
}

// Events returns a run's events, oldest first. Run 0 has those that belong to no run.
func (r reader) Events(ctx context.Context, run int64) ([]*Event, error) {
	return bodies[Event](ctx, r, `SELECT body FROM events WHERE run = $1 ORDER BY id`, run)
}
