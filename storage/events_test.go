package storage

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func record(t *testing.T, s *Store, events ...Event) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		for _, e := range events {
			if _, err := tx.Record(t.Context(), e); err != nil {
				return err
			}
		}
		return nil
	}))
}

func testAudit(t *testing.T, o Options) {
	const total, awkward = eventPage + 50, "nul \x00, not UTF-8 \xff, <é>"
	s, ctx, start := open(t, o), t.Context(), time.Now()
	events := make([]Event, total)
	for i := range events {
		events[i] = Event{At: start.Add(time.Duration(i) * time.Minute), Env: []string{"prod", "stg"}[i%2], Text: awkward}
	}
	record(t, s, events...)
	for _, c := range []struct {
		env         string
		since       time.Time
		first, step int64
	}{{"", time.Time{}, 1, 1}, {"stg", time.Time{}, 2, 2}, {"prod", events[10].At, 11, 2}} {
		next := c.first
		must(t, s.Audit(ctx, c.env, c.since, func(e *Event) error {
			if e.ID != next || len(e.Hash) != 64 || e.Text != strings.ToValidUTF8(awkward, "\ufffd") {
				return fmt.Errorf("%+v: got %+v, want event %d", c, e, next)
			}
			next += c.step
			return nil
		}))
		if next <= total {
			t.Errorf("%+v stopped before event %d", c, next)
		}
	}

	last, err := s.LastEvent(ctx, 0)
	must(t, err)
	if v, err := s.Verify(ctx, Head{total, last.Hash[:16]}); err != nil || len(v.Faults) != 0 || v.Events != total || v.Head != (Head{last.ID, last.Hash}) {
		t.Errorf("verdict = %+v, %v", v, err)
	}
	if _, err := s.LastEvent(ctx, 9); !errors.Is(err, ErrNotFound) {
		t.Errorf("the last event of no run: %v", err)
	}
	s.key = nil
	_, err = s.Verify(ctx, Head{})
	wantError(t, err, "needs the seal key")
}

func testAppendOnly(t *testing.T, o Options) {
	s := open(t, o)
	record(t, s, Event{})
	statements := []string{`UPDATE events SET env = 'stg'`, `DELETE FROM events`}
	if o.URL != "" {
		statements = append(statements, `TRUNCATE events`)
	}
	for _, statement := range statements {
		_, err := s.exec(t.Context(), statement)
		wantError(t, err, "append-only")
	}
}

const cut = `DELETE FROM events WHERE id > 2; UPDATE counters SET value = 2 WHERE name = 'events'`

// tamperings are changes to a record of four approvals of one run, each with the first fault that it must cause.
var tamperings = []struct {
	change   string
	appended int
	withHead bool
	want     string
}{
	{change: `SELECT 1`, withHead: true, want: "none"},
	{change: `UPDATE events SET body = replace(body, 'noor', 'mika') WHERE id = 2`, want: "2: it does not match its hash"},
	{change: `UPDATE events SET body = body || ' ' WHERE id = 4`, want: "4: it does not match its hash"},
	{change: `UPDATE events SET body = 'gone' WHERE id = 2`, want: "2: it was edited"},
	{change: `UPDATE events SET hash = '' WHERE id = 4`, want: "4: it does not match its hash"},
	{change: `UPDATE events SET env = 'stg' WHERE id = 3`, want: "3: its time, environment or run was edited"},
	{change: `UPDATE events SET at = 0 WHERE id = 3`, want: "3: its time, environment or run was edited"},
	{change: `UPDATE events SET run = 0 WHERE id = 3`, want: "3: its time, environment or run was edited"},
	{change: `DELETE FROM events WHERE id = 1`, want: "1: it is missing"},
	{change: `DELETE FROM events WHERE id IN (2, 3)`, want: "2: it is missing, as is every event up to 3"},
	{change: `DELETE FROM events WHERE id = 4`, want: "4: it is missing"},
	{change: `DELETE FROM events WHERE id = 4`, appended: 1, want: "4: it is missing"},
	{change: `DELETE FROM events WHERE id = 3; UPDATE events SET id = 3 WHERE id = 4`, want: "3: it was moved"},
	{change: `UPDATE events SET id = id + 10 WHERE id IN (2, 3); UPDATE events SET id = 15 - id WHERE id > 10`, want: "2: it was moved"},
	{change: `INSERT INTO events SELECT 5, at, env, run, hash, replace(body, '"id":4', '"id":5') FROM events WHERE id = 4`, want: "5: it does not match"},
	{change: cut, want: "none"},
	{change: cut, withHead: true, want: "3: it is missing, as is every event up to 4"},
	{change: cut, appended: 3, withHead: true, want: "4: its hash is not the one given"},
	{change: `UPDATE runs SET body = replace(body, '"terraform":true', '"terraform":false')`, want: "1: its run, 1, was edited"},
	{change: `UPDATE runs SET body = replace(body, '5be1c07a', '00000000')`, want: "1: its run, 1, was edited"},
	{change: `DELETE FROM runs`, want: "1: its run, 1, is missing"},
	{change: `UPDATE runs SET body = replace(body, 'a0f2a5d', '3de296d')`, want: "1: its run, 1, was edited"},
}

func testVerify(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	if o.URL == "" {
		execute(t, s, `DROP TRIGGER events_never_change; DROP TRIGGER events_never_go`)
	} else {
		execute(t, s, `DROP TRIGGER events_never_change ON events`)
	}
	approval := func(run *policy.Run, by string) Event {
		return Event{At: time.Now(), Kind: Decided, Env: "prod", Run: run.ID, Commit: run.Commit, Digest: run.Digest, Shown: run.Shown(), By: by}
	}
	for _, c := range tamperings {
		execute(t, s, `DELETE FROM events; DELETE FROM runs; DELETE FROM counters`)
		run := &policy.Run{Env: "prod", State: policy.Waiting, Commit: "a0f2a5d", Digest: "5be1c07a", Scope: policy.Scope{Terraform: true}}
		must(t, save(t, s, run))
		for range 4 {
			record(t, s, approval(run, "noor"))
		}
		var known Head
		if c.withHead {
			last, err := s.LastEvent(ctx, run.ID)
			must(t, err)
			known = Head{last.ID, last.Hash[:16]}
		}
		execute(t, s, c.change)
		for range c.appended {
			record(t, s, approval(run, "mika"))
		}
		v, err := s.Verify(ctx, known)
		must(t, err)
		got := "none"
		if len(v.Faults) > 0 {
			got = fmt.Sprintf("%d: %s", v.Faults[0].Event, v.Faults[0].Problem)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: found %v", c, v.Faults)
		}
	}
}
