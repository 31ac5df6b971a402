package storage

import (
	"context"
	"errors"
	"time"
)

// leaseTerm is how long a lease's holder, or a node, may be silent before it is taken for dead.
const leaseTerm = 15 * time.Second

// ErrLeaseLost means that the holder was taken for dead.
var ErrLeaseLost = errors.New("its claim on the environment lapsed")

// Lease is the right to run one environment's tools. River cannot give it: it has no heartbeat, and no lock by key.
type Lease struct {
	Name   string
	Holder string // one job, so that a job which lost the lease cannot renew or release its successor's
}

// AcquireLease takes the lease if it is free. If not, it tells the holder that there is more to do.
// A lapsed lease is not free until whoever recovers from its holder's death releases it.
func (s *Store) AcquireLease(ctx context.Context, l Lease) (taken bool, err error) {
	var held bool
	err = s.db.QueryRowContext(ctx, `INSERT INTO leases (name, holder, expires_at, wanted)
		VALUES ($1, $2, (SELECT ms FROM clock) + $3, FALSE)
		ON CONFLICT (name) DO UPDATE SET wanted = TRUE RETURNING wanted`,
		l.Name, l.Holder, leaseTerm.Milliseconds()).Scan(&held)
	return err == nil && !held, err
}

// RenewLease shows that the holder is alive.
func (s *Store) RenewLease(ctx context.Context, l Lease) error {
	held, err := s.exec(ctx, `UPDATE leases SET expires_at = (SELECT ms FROM clock) + $3 WHERE name = $1 AND holder = $2`,
		l.Name, l.Holder, leaseTerm.Milliseconds())
	if err == nil && !held {
		return ErrLeaseLost
	}
	return err
}

// ReleaseLease frees the lease, and reports whether anyone asked for it meanwhile.
func (t *Tx) ReleaseLease(ctx context.Context, l Lease) (wanted bool, err error) {
	rows, err := column[bool](ctx, t.reader, `DELETE FROM leases WHERE name = $1 AND holder = $2 RETURNING wanted`, l.Name, l.Holder)
	if err == nil && len(rows) == 0 {
		return false, ErrLeaseLost
	}
	return err == nil && rows[0], err
}

// LeaseHeld reports whether any job has the lease, or had it when it died and has yet to be recovered from.
func (r reader) LeaseHeld(ctx context.Context, name string) (bool, error) {
	holders, err := column[string](ctx, r, `SELECT holder FROM leases WHERE name = $1`, name)
	return len(holders) > 0, err
}

// ExpiredLeases returns the leases whose holders have gone silent.
func (r reader) ExpiredLeases(ctx context.Context) (lapsed []Lease, err error) {
	var l Lease
	err = r.each(ctx, []any{&l.Name, &l.Holder}, func() { lapsed = append(lapsed, l) },
		`SELECT name, holder FROM leases WHERE expires_at < (SELECT ms FROM clock) ORDER BY name`)
	return lapsed, err
}
