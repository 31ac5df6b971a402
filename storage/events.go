package storage

import (
	"cmp"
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
	Commit string        `json:"commit,omitempty"`
	Shown  string        `json:"shown,omitempty"` // the run's Shown at the time
	Digest string        `json:"digest,omitempty"`
	Action policy.Action `json:"action,omitempty"`
	By     string        `json:"by,omitempty"`
	Slack  string        `json:"slack,omitempty"`
	Text   string        `json:"text,omitempty"`
	// Settings is the configuration that came into force, without its secrets.
	Settings json.RawMessage `json:"settings,omitempty"`
	// Hash covers this event and all before it. Record sets it.
	Hash string `json:"hash,omitempty"`
}

// EventKind says what an Event records.
type EventKind string

// The kinds of Event.
const (
	Moved       EventKind = "state"
	Decided     EventKind = "decision"
	Refused     EventKind = "refusal"
	Configured  EventKind = "configuration"
	Announced   EventKind = "announcement"
	KeyRotated  EventKind = "key_rotation"
	TeamChanged EventKind = "team"
)

// RecordFromCommand is Record for a process that is no node. It leaves the checkpoint in data_dir alone,
// since it has not looked for a restore, and a new checkpoint would hide one.
func (t *Tx) RecordFromCommand(ctx context.Context, e Event) error {
	_, err := t.Record(ctx, e)
	t.recorded = false
	return err
}

// Record adds an event to the audit record, and returns its id.
func (t *Tx) Record(ctx context.Context, e Event) (id int64, err error) {
	e.ID, err = t.next(ctx, "events")
	if err != nil {
		return 0, err
	}
	var previous string
	err = t.tx.QueryRowContext(ctx, `SELECT coalesce((SELECT hash FROM events ORDER BY id DESC LIMIT 1), '')`).Scan(&previous)
	if err != nil {
		return 0, err
	}
	t.recorded = true
	e.Hash = ""
	body, err := json.Marshal(e)
	if err != nil {
		return 0, err
	}
	_, err = t.exec(ctx, `INSERT INTO events (id, at, env, run, hash, body) VALUES ($1, $2, $3, $4, $5, $6)`,
		e.ID, e.At.UnixMilli(), e.Env, e.Run, t.store.link(previous, body), string(body))
	return e.ID, err
}

// link is an event's hash. It is keyed, so that the right to write to the database is not enough to forge a chain.
func (s *Store) link(previous string, body []byte) string {
	return s.KeyedHash(fmt.Appendf(nil, "audit\n%s\n%s", previous, body))
}

// Event returns one event.
func (r reader) Event(ctx context.Context, id int64) (*Event, error) {
	return r.event(ctx, fmt.Sprintf("event %d", id), `WHERE id = $1`, id)
}

// LastEvent returns a run's newest event.
func (r reader) LastEvent(ctx context.Context, run int64) (*Event, error) {
	return r.event(ctx, fmt.Sprintf("events of run %d", run), `WHERE run = $1 ORDER BY id DESC LIMIT 1`, run)
}

// Events returns a run's events, oldest first. Run 0 has those that belong to no run.
func (r reader) Events(ctx context.Context, run int64) ([]*Event, error) {
	return r.events(ctx, `WHERE run = $1 ORDER BY id`, run)
}

// eventPage bounds the memory that reading the whole record takes, and the time for which it holds the database.
const eventPage = 200

// Audit passes visit the events from since on, oldest first: all of them, or those of env if it is not empty.
func (r reader) Audit(ctx context.Context, env string, since time.Time, visit func(*Event) error) error {
	for after := int64(0); ; {
		page, err := r.events(ctx, `WHERE id > $1 AND at >= $2 AND $3 IN ('', env) ORDER BY id LIMIT $4`,
			after, since.UnixMilli(), env, eventPage)
		if len(page) == 0 {
			return err
		}
		for _, e := range page {
			if err := visit(e); err != nil {
				return err
			}
			after = e.ID
		}
	}
}

func (r reader) event(ctx context.Context, what, clauses string, args ...any) (*Event, error) {
	events, err := r.events(ctx, clauses, args...)
	if len(events) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s: %w", what, ErrNotFound))
	}
	return events[0], nil
}

func (r reader) events(ctx context.Context, clauses string, args ...any) ([]*Event, error) {
	rows, err := r.eventRows(ctx, clauses, args...)
	if err != nil {
		return nil, err
	}
	events := make([]*Event, len(rows))
	for i, row := range rows {
		e := &Event{}
		if err := json.Unmarshal(row.body, e); err != nil {
			return nil, fmt.Errorf("event %d is damaged; run `plangate audit verify`: %w", row.id, err)
		}
		e.ID = row.id
		e.Hash = row.hash
		events[i] = e
	}
	return events, nil
}

// eventRow is an event as it is stored. SQLite lets any column hold text, so an edited one may not be a number.
type eventRow struct {
	id                 int64
	at, env, run, hash string
	body               []byte
}

func (r reader) eventRows(ctx context.Context, clauses string, args ...any) ([]eventRow, error) {
	var all []eventRow
	var row eventRow
	err := r.each(ctx, []any{&row.id, &row.at, &row.env, &row.run, &row.hash, &row.body}, func() { all = append(all, row) },
		`SELECT id, at, env, run, hash, body FROM events `+clauses, args...)
	return all, err
}
