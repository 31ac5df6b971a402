package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Head names an event and its hash, and so the whole record up to it.
type Head struct {
	ID   int64  `json:"id"`
	Hash string `json:"hash"`
}

// Verdict is what Verify found.
type Verdict struct {
	Events int     `json:"events"`
	Head   Head    `json:"head"`
	Faults []Fault `json:"faults"`
}

// Fault is a sign that the record was changed.
type Fault struct {
	Event   int64  `json:"event"`
	Problem string `json:"problem"`
}

// Verify checks the audit record against its hashes. Someone who cuts off its end and hides the cut leaves a chain
// that holds, so known, unless zero, is a Head that was kept elsewhere. The start of its hash is enough.
func (s *Store) Verify(ctx context.Context, known Head) (Verdict, error) {
	if s.key == nil {
		return Verdict{}, errors.New("verifying the record needs the seal key: set PLANGATE_SEAL_KEY")
	}
	// Read first, so that events which are added meanwhile cannot look missing.
	var counted int64
	if err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(value), 0) FROM counters WHERE name = 'events'`).Scan(&counted); err != nil {
		return Verdict{}, err
	}
	v := &verifier{Verdict: Verdict{Faults: []Fault{}}, store: s, known: known}
	for after := int64(math.MinInt64); ; {
		rows, err := s.eventRows(ctx, `WHERE id > $1 ORDER BY id LIMIT $2`, after, eventPage)
		if err != nil {
			return Verdict{}, err
		}
		if len(rows) == 0 {
			v.missingUpTo(max(counted, known.ID))
			return v.Verdict, nil
		}
		for _, row := range rows {
			if err := v.check(ctx, row); err != nil {
				return Verdict{}, err
			}
			after = row.id
		}
	}
}

type verifier struct {
	Verdict
	store *Store
	known Head
}

func (v *verifier) fault(event int64, format string, args ...any) {
	v.Faults = append(v.Faults, Fault{event, fmt.Sprintf(format, args...)})
}

// missingUpTo reports the events after the last one seen, up to id.
func (v *verifier) missingUpTo(id int64) bool {
	first := v.Head.ID + 1
	switch {
	case id < first:
		return false
	case id == first:
		v.fault(first, "it is missing")
	default:
		v.fault(first, "it is missing, as is every event up to %d", id)
	}
	return true
}

func (v *verifier) check(ctx context.Context, row eventRow) error {
	gap := v.missingUpTo(row.id - 1)
	previous := v.Head.Hash
	v.Events++
	v.Head = Head{row.id, row.hash}
	if row.id == v.known.ID && !strings.HasPrefix(row.hash, v.known.Hash) {
		v.fault(row.id, "its hash is not the one given, so the record up to it was rewritten, or the hash was copied wrongly")
	}
	var e Event
	switch {
	case json.Unmarshal(row.body, &e) != nil:
		v.fault(row.id, "it was edited, and is no longer an event")
	case e.ID != row.id:
		v.fault(row.id, "it was moved: it was recorded as event %d", e.ID)
	case !gap && row.hash != v.store.link(previous, row.body): // after a gap, the hash to start from is gone
		v.fault(row.id, "it does not match its hash: it was edited, or the hash before it was")
	case row.at != fmt.Sprint(e.At.UnixMilli()) || row.env != e.Env || row.run != fmt.Sprint(e.Run):
		v.fault(row.id, "its time, environment or run was edited in the columns that searches use")
	case e.Run != 0:
		return v.checkRun(ctx, e)
	}
	return nil
}

// checkRun makes sure that the run which `plangate show` prints is the one that the event speaks of.
func (v *verifier) checkRun(ctx context.Context, e Event) error {
	texts, err := column[[]byte](ctx, v.store.reader, `SELECT body FROM runs WHERE id = $1`, e.Run)
	if err != nil {
		return err
	}
	var run policy.Run
	switch {
	case len(texts) == 0:
		v.fault(e.ID, "its run, %d, is missing", e.Run)
	case json.Unmarshal(texts[0], &run) != nil || !e.agreesWith(&run):
		v.fault(e.ID, "its run, %d, was edited, and is no longer what was shown", e.Run)
	}
	return nil
}

func (e Event) agreesWith(run *policy.Run) bool {
	return (e.Commit == "" || e.Commit == run.Commit) && (e.Digest == "" || e.Digest == run.Digest) &&
		(e.Shown == "" || e.Shown == run.Shown())
}
