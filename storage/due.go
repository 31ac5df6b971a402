package storage

import (
	"context"
	"database/sql"
	"time"
)

// Due returns the environments that time has given something to do, the longest waiting first.
func (r reader) Due(ctx context.Context, now time.Time) ([]string, error) {
	return column[string](ctx, r, `SELECT name FROM environments WHERE due_at <= $1 ORDER BY due_at`, now.UnixMilli())
}

// SetDue says from when Due returns a stored environment. The zero time is never.
func (t *Tx) SetDue(ctx context.Context, env string, at time.Time) error {
	due := sql.NullInt64{Int64: at.UnixMilli(), Valid: !at.IsZero()}
	_, err := t.exec(ctx, `UPDATE environments SET due_at = $2 WHERE name = $1 AND due_at IS DISTINCT FROM $2`, env, due)
	return err
}
