package storage

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/policy"
)

// ApproveAllJob is a press of Approve all that Slack was told we have.
type ApproveAllJob struct {
	ID        string           `json:"id"` // for FirstTime
	Listing   string           `json:"listing"`
	Requester policy.Requester `json:"asker"`
}

func (ApproveAllJob) route() route { return route{"approve_all", clickQueue, 1, anHour, shortJob} }

// MergeJob starts the runs of a merge whose turn has come, and calls those who are needed.
type MergeJob struct {
	Merge int64 `json:"merge"`
}

func (MergeJob) route() route { return route{"merge", clickQueue, 2, persistent, shortJob} }

// MergeCardJob brings a merge's card up to date.
type MergeCardJob struct {
	Merge  int64 `json:"merge"`
	Verify bool  `json:"verify,omitempty"` // that the card is still there
}

func (MergeCardJob) route() route { return route{"merge_card", slackQueue, 1, persistent, shortJob} }

// MergeThreadJob brings the cards in a merge's thread up to date, when Slack has nothing else to take.
type MergeThreadJob struct {
	Merge int64 `json:"merge"`
}

func (MergeThreadJob) route() route {
	return route{"merge_thread", slackQueue, 4, persistent, shortJob}
}

func jobName(job Job) string { return fmt.Sprintf("%s %v", job.route().kind, job) }

// EnqueueOnce adds a job, unless the same one has been added and has yet to call Begin.
func (t *Tx) EnqueueOnce(ctx context.Context, job Job) error {
	added, err := t.exec(ctx, `INSERT INTO pending_jobs (name) VALUES ($1) ON CONFLICT (name) DO NOTHING`, jobName(job))
	if err != nil || !added {
		return err
	}
	return t.Enqueue(ctx, job)
}

// EnqueueOnce is Tx.EnqueueOnce in a transaction of its own.
func (s *Store) EnqueueOnce(ctx context.Context, job Job) error {
	return s.Update(ctx, func(tx *Tx) error { return tx.EnqueueOnce(ctx, job) })
}

// Begin says that a job is about to read its subject, so that any later change needs another.
func (s *Store) Begin(ctx context.Context, job Job) error {
	return s.Update(ctx, func(tx *Tx) error {
		_, err := tx.exec(ctx, `DELETE FROM pending_jobs WHERE name = $1`, jobName(job))
		return err
	})
}

// Unshown is a run whose card, in its merge's thread, is behind.
type Unshown struct {
	Run     int64
	Urgency int // the lowest goes first
	Verify  bool
	asked   int64
}

// NoteUnshown puts a card in line. One that is in line already can only move forward.
func (t *Tx) NoteUnshown(ctx context.Context, card Unshown) error {
	_, err := t.exec(ctx, `UPDATE merge_runs SET asked = asked + 1, verify = (verify AND asked > shown) OR $3,
		urgency = CASE WHEN asked > shown AND urgency < $2 THEN urgency ELSE $2 END WHERE run = $1`, card.Run, card.Urgency, card.Verify)
	return err
}

// NextUnshown returns the first in a merge's line, or the zero Unshown.
func (r reader) NextUnshown(ctx context.Context, merge int64) (card Unshown, err error) {
	err = r.each(ctx, []any{&card.Run, &card.Urgency, &card.Verify, &card.asked}, func() {},
		`SELECT run, urgency, verify, asked FROM merge_runs WHERE merge_id = $1 AND asked > shown ORDER BY urgency, run LIMIT 1`, merge)
	return card, err
}

// NoteShown takes a card out of the line, unless it has changed since NextUnshown returned it.
func (s *Store) NoteShown(ctx context.Context, card Unshown) error {
	_, err := s.exec(ctx, `UPDATE merge_runs SET shown = $2 WHERE run = $1`, card.Run, card.asked)
	return err
}

// SetUrgency moves a card within the line.
func (s *Store) SetUrgency(ctx context.Context, run int64, urgency int) error {
	_, err := s.exec(ctx, `UPDATE merge_runs SET urgency = $2 WHERE run = $1 AND asked > shown AND urgency <> $2`, run, urgency)
	return err
}

// Pending reports whether a job that EnqueueOnce added has yet to call Begin.
func (r reader) Pending(ctx context.Context, job Job) (bool, error) {
	names, err := column[string](ctx, r, `SELECT name FROM pending_jobs WHERE name = $1`, jobName(job))
	return len(names) > 0, err
}
