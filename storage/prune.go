package storage

import (
	"context"
	"time"
)

// Prune deletes the sealed files of runs that ended before then, but for the plan's text, which an auditor needs,
// and the previews of pull requests that were not saved since. Runs and the audit record stay for ever.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	// In order of chunk, so that a file stops counting as whole before it loses anything.
	err := s.deleteInBatches(ctx, `DELETE FROM sealed_files WHERE (run, name, chunk) IN (
		SELECT run, name, chunk FROM sealed_files JOIN runs ON runs.id = run
		WHERE NOT is_open AND ended_at < $1 AND name <> $2 ORDER BY run, name, chunk LIMIT 32)`, before.UnixMilli(), PlanText)
	if err != nil {
		return err
	}
	const week = 7 * 24 * time.Hour // far beyond any retry
	err = s.deleteInBatches(ctx, `DELETE FROM handled WHERE id IN (
		SELECT id FROM handled WHERE at < (SELECT ms FROM clock) - $1 LIMIT 1000)`, week.Milliseconds())
	if err != nil {
		return err
	}
	return s.deleteInBatches(ctx, `DELETE FROM trials WHERE (repo, pull, env) IN (
		SELECT repo, pull, env FROM trials WHERE saved_at < $1 LIMIT 100)`, before.UnixMilli())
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
