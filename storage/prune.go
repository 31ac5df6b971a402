package storage

import (
	"context"
	"time"
)

// Prune deletes the sealed files of runs that ended before then, but for the plan's text, which an auditor needs,
// and what applies wrote, which later runs need. It also deletes the previews of pull requests that were not saved since.
// Runs and the audit record stay for ever.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	if err := s.pruneFiles(ctx, before); err != nil {
		return err
	}
	if err := s.pruneListings(ctx); err != nil {
		return err
	}
	err := s.deleteInBatches(ctx, `DELETE FROM handled WHERE id IN (
		SELECT id FROM handled WHERE at < (SELECT ms FROM clock) - $1 LIMIT 1000)`, week.Milliseconds())
	if err != nil {
		return err
	}
	return s.deleteInBatches(ctx, `DELETE FROM trials WHERE (repo, pull, env) IN (
		SELECT repo, pull, env FROM trials WHERE saved_at < $1 LIMIT 100)`, before.UnixMilli())
}

// pruneWindow is how many runs one transaction looks through, so that no click waits longer as history grows.
const pruneWindow = 500

func (s *Store) pruneFiles(ctx context.Context, before time.Time) error {
	var newest int64
	err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM runs`).Scan(&newest)
	for from := int64(0); from <= newest && err == nil; from += pruneWindow {
		// In order of chunk, so that a file stops counting as whole before it loses anything.
		err = s.deleteInBatches(ctx, `DELETE FROM sealed_files WHERE (run, name, chunk) IN (
			SELECT run, name, chunk FROM sealed_files JOIN runs ON runs.id = run
			WHERE run >= $1 AND run < $2 AND NOT is_open AND ended_at < $3 AND name <> $4 AND name NOT LIKE $5
			ORDER BY run, name, chunk LIMIT 32)`,
			from, from+pruneWindow, before.UnixMilli(), PlanText, writtenPrefix+"%")
	}
	return err
}

// deleteInBatches repeats a statement until it finds nothing, and lets other transactions in between.
func (s *Store) deleteInBatches(ctx context.Context, query string, args ...any) (err error) {
	for found := true; found && err == nil; {
		err = s.Update(ctx, func(tx *Tx) (err error) {
			found, err = tx.exec(ctx, query, args...)
			return err
		})
	}
	return err
}
