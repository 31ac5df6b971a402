package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// reader gives a Store and a Tx the same reads.
type reader struct{ q querier }

// exec reports whether the statement changed any row.
func (r reader) exec(ctx context.Context, query string, args ...any) (changed bool, err error) {
	result, err := r.q.ExecContext(ctx, query, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// execBody runs a statement whose $1 is value as JSON.
func (r reader) execBody(ctx context.Context, query string, value any, args ...any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = r.exec(ctx, query, append([]any{string(body)}, args...)...)
	return err
}

// each scans every row into the given pointers, and calls visit after each.
func (r reader) each(ctx context.Context, into []any, visit func(), query string, args ...any) error {
	rows, err := r.q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// column reads every row of a query with one column.
func column[T any](ctx context.Context, r reader, query string, args ...any) ([]T, error) {
	var values []T
	var value T
	if err := r.each(ctx, []any{&value}, func() { values = append(values, value) }, query, args...); err != nil {
		return nil, err
	}
	return values, nil
}

// bodies reads every row of a query whose one column is JSON.
func bodies[T any](ctx context.Context, r reader, query string, args ...any) ([]*T, error) {
	texts, err := column[[]byte](ctx, r, query, args...)
	if err != nil {
		return nil, err
	}
	values := make([]*T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal(text, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// body is bodies for at most one row, and is nil for none.
func body[T any](ctx context.Context, r reader, query string, args ...any) (*T, error) {
	values, err := bodies[T](ctx, r, query, args...)
	if len(values) == 0 {
		return nil, err
	}
	return values[0], nil
}

// now is by the database's clock, which all nodes share.
func (r reader) now(ctx context.Context) (time.Time, error) {
	var ms int64
	err := r.q.QueryRowContext(ctx, `SELECT ms FROM clock`).Scan(&ms)
	return time.UnixMilli(ms), err
}

// Fact returns a value that belongs to the whole installation, or "" if it was never set.
func (r reader) Fact(ctx context.Context, name string) (value string, err error) {
	err = r.q.QueryRowContext(ctx, `SELECT value FROM facts WHERE name = $1`, name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

// SetFact stores a value that belongs to the whole installation.
func (t *Tx) SetFact(ctx context.Context, name, value string) error {
	_, err := t.exec(ctx, `INSERT INTO facts (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
	return err
}

// setFactToNow stores the time by the database's clock, in milliseconds.
func (r reader) setFactToNow(ctx context.Context, name string) error {
	_, err := r.exec(ctx, `INSERT INTO facts (name, value) VALUES ($1, (SELECT CAST(ms AS TEXT) FROM clock))
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name)
	return err
}

// next numbers rows without gaps, in a way that both databases share.
func (t *Tx) next(ctx context.Context, counter string) (id int64, err error) {
	err = t.tx.QueryRowContext(ctx, `INSERT INTO counters (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value`, counter).Scan(&id)
	return id, err
}
