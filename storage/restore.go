package storage

import (
	"context"
	"errors"
)

const (
	backupFact   = "is_backup"   // there until a serving node has dealt with the restore
	restoredFact = "restored_at" // when the last restore was found out
	identityFact = "anchor"      // the engine's own, to tell the database from a copy of it
)

// Restored reports, once, that this database is a copy, and so knows nothing of what happened after that was made.
func (t *Tx) Restored(ctx context.Context) (bool, error) {
	return t.exec(ctx, `DELETE FROM facts WHERE name = $1`, backupFact)
}

// Restoring reports a restore that Restored has yet to. Until it has, nothing that the database says may be acted on.
// It also finds one that was made under running nodes.
func (t *Tx) Restoring(ctx context.Context) (bool, error) {
	copied, err := t.store.engine.copied(ctx, t)
	if err != nil {
		return false, err
	}
	if copied {
		return true, t.markRestored(ctx)
	}
	var marked bool
	err = t.tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM facts WHERE name = $1)`, backupFact).Scan(&marked)
	return marked, err
}

// Restoring is that of a transaction of its own.
func (s *Store) Restoring(ctx context.Context) (restoring bool, err error) {
	err = s.Update(ctx, func(tx *Tx) (err error) {
		restoring, err = tx.Restoring(ctx)
		return err
	})
	return restoring, err
}

// findRestore holds the database against what data_dir remembers of it, and then has data_dir remember this one.
// Each step commits before the next, so that a crash neither hides a restore nor makes one up.
func (s *Store) findRestore(ctx context.Context) error {
	var now checkpoint
	err := s.Update(ctx, func(tx *Tx) error {
		behind, err := tx.behindCheckpoint(ctx)
		if err != nil {
			return err
		}
		copied, err := s.engine.copied(ctx, tx)
		if err == nil && (behind || copied) {
			err = tx.markRestored(ctx)
		}
		if err == nil {
			now, err = tx.checkpoint(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := now.write(s.dir); err != nil {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error { return s.engine.recordIdentity(ctx, tx) })
}

// behindCheckpoint reports a database that lacks something which data_dir saw it hold.
func (t *Tx) behindCheckpoint(ctx context.Context) (bool, error) {
	seen, err := readCheckpoint(t.store.dir)
	if err != nil || seen == nil {
		return false, err
	}
	now, err := t.checkpoint(ctx)
	if err != nil || now.Restored != seen.Restored { // a later restore is one that another node found first
		return now.Restored < seen.Restored, err
	}
	if seen.Head.ID == 0 {
		return false, nil
	}
	found, err := column[string](ctx, t.reader, `SELECT hash FROM events WHERE id = $1 AND hash = $2`, seen.Head.ID, seen.Head.Hash)
	return len(found) == 0, err
}

// checkpoint is what data_dir should remember once the transaction has committed.
func (t *Tx) checkpoint(ctx context.Context) (w checkpoint, err error) {
	err = t.tx.QueryRowContext(ctx, `SELECT coalesce((SELECT CAST(value AS BIGINT) FROM facts WHERE name = $1), 0),
		coalesce((SELECT max(id) FROM events), 0), coalesce((SELECT hash FROM events ORDER BY id DESC LIMIT 1), '')`,
		restoredFact).Scan(&w.Restored, &w.Head.ID, &w.Head.Hash)
	return w, err
}

// saveCheckpoint keeps data_dir up with the audit record. A checkpoint that lags can miss a restore, but never makes one up.
func (t *Tx) saveCheckpoint(ctx context.Context) error {
	w, err := t.checkpoint(ctx)
	t.AfterCommit(func() {
		if err := w.write(t.store.dir); err != nil {
			t.store.log.Warn("cannot note the newest event beside the database", "error", err)
		}
	})
	return err
}

// markRestored drops the clicks and commands that were waiting their turn too: the original went on to act on them.
func (t *Tx) markRestored(ctx context.Context) error {
	t.store.log.Warn("the database was restored or copied, so history may be missing")
	return errors.Join(
		t.setFactToNow(ctx, restoredFact),
		t.jobs.dropClicks(ctx),
		t.SetFact(ctx, backupFact, ""),
		t.store.engine.recordIdentity(ctx, t),
	)
}
