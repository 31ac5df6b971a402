package storage

import "context"

const writtenPrefix = "written/"

// WrittenFiles names what an environment's applies wrote in the workspace, unmasked. It stays until a later run has its own.
func WrittenFiles(env string) File { return File(writtenPrefix + env) }

// LastWritten returns the newest run that has the environment's WrittenFiles whole, or 0.
func (s *Store) LastWritten(ctx context.Context, env string) (run int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(run), 0) FROM sealed_files WHERE name = $1 AND chunk = 0`, WrittenFiles(env)).Scan(&run)
	return run, err
}

// DropWritten deletes the WrittenFiles that those of this run have replaced.
func (s *Store) DropWritten(ctx context.Context, env string, before int64) error {
	return s.deleteInBatches(ctx, `DELETE FROM sealed_files WHERE (run, name, chunk) IN (
		SELECT run, name, chunk FROM sealed_files WHERE name = $1 AND run < $2 ORDER BY run, chunk LIMIT 32)`, WrittenFiles(env), before)
}

// MoveWritten gives an environment's WrittenFiles to the one that takes over from it.
func (t *Tx) MoveWritten(ctx context.Context, from, to string) error {
	_, err := t.exec(ctx, `UPDATE sealed_files SET name = $1 WHERE name = $2`, WrittenFiles(to), WrittenFiles(from))
	return err
}
