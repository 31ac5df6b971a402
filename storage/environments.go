package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/policy"
)

// Environment returns what is remembered of an environment, which is nothing but its name if it is new.
func (r reader) Environment(ctx context.Context, name string) (*policy.Environment, error) {
	env, err := body[policy.Environment](ctx, r, `SELECT body FROM environments WHERE name = $1`, name)
	if env == nil && err == nil {
		return &policy.Environment{Name: name}, nil
	}
	return env, err
}

// Environments returns what is remembered of every environment, those no longer configured too.
// There may be thousands, so routine work asks one of the narrower questions below.
func (r reader) Environments(ctx context.Context) ([]*policy.Environment, error) {
	return bodies[policy.Environment](ctx, r, `SELECT body FROM environments ORDER BY name`)
}

// Revision marks a point in the changes to all environments. 0 is before the first.
type Revision int64

// Changed returns the environments that were stored after a revision, and the one to ask with next.
func (r reader) Changed(ctx context.Context, after Revision) (changed []*policy.Environment, latest Revision, err error) {
	latest = after
	var text []byte
	var unreadable error
	err = r.each(ctx, []any{&text, &latest}, func() {
		env := new(policy.Environment)
		unreadable = errors.Join(unreadable, json.Unmarshal(text, env))
		changed = append(changed, env)
	}, `SELECT body, revision FROM environments WHERE revision > $1 ORDER BY revision`, after)
	return changed, latest, errors.Join(err, unreadable)
}

// Revision returns that of the latest change.
func (r reader) Revision(ctx context.Context) (latest Revision, err error) {
	err = r.q.QueryRowContext(ctx, `SELECT coalesce(max(revision), 0) FROM environments`).Scan(&latest)
	return latest, err
}

// Troubled returns the environments that are locked, whose branch cannot be read, or whose drift report stands.
func (r reader) Troubled(ctx context.Context) ([]*policy.Environment, error) {
	return bodies[policy.Environment](ctx, r, `SELECT body FROM environments WHERE troubled ORDER BY name`)
}

// NearState returns the environments whose state has that location or that lineage.
func (r reader) NearState(ctx context.Context, state policy.StateIdentity) ([]*policy.Environment, error) {
	return bodies[policy.Environment](ctx, r, `SELECT body FROM environments WHERE state_location = $1 OR lineage = $2 ORDER BY name`,
		state.Location, state.Lineage)
}

// Readers returns the environments that have this one, or its state, in their policy.Reads.
func (r reader) Readers(ctx context.Context, env *policy.Environment) ([]string, error) {
	return column[string](ctx, r, `SELECT DISTINCT env FROM reads WHERE source IN ($1, $2) AND env <> $1 ORDER BY env`, env.Name, env.StateLocation)
}

// Writers returns the environments whose states are in this one's policy.Reads.
func (r reader) Writers(ctx context.Context, env string) ([]*policy.Environment, error) {
	return bodies[policy.Environment](ctx, r, `SELECT body FROM environments
		WHERE state_location IN (SELECT source FROM reads WHERE env = $1) AND name <> $1 ORDER BY name`, env)
}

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

// nextRevision keeps up with the clock, so that after a restore it is still past any that a node has seen.
const nextRevision = `(SELECT max(n) FROM (SELECT max(revision) + 1 AS n FROM environments UNION ALL SELECT ms * 1000 FROM clock) AS later)`

// SaveEnvironment stores what is remembered of an environment. It is due at once, until SetDue says otherwise.
func (t *Tx) SaveEnvironment(ctx context.Context, env *policy.Environment) error {
	troubled := env.BranchError != nil || env.LockedByRun != 0 || env.Drift.Report != 0 && env.Drift.Condition != policy.Clean
	err := t.execBody(ctx, `INSERT INTO environments (body, name, troubled, state_location, lineage, revision)
		VALUES ($1, $2, $3, NULLIF($4, ''), NULLIF($5, ''), `+nextRevision+`)
		ON CONFLICT (name) DO UPDATE SET body = excluded.body, due_at = 0, troubled = excluded.troubled,
			state_location = excluded.state_location, lineage = excluded.lineage, revision = excluded.revision`,
		env, env.Name, troubled, env.StateLocation, env.Lineage)
	if err == nil {
		_, err = t.exec(ctx, `DELETE FROM reads WHERE env = $1`, env.Name)
	}
	for _, source := range slices.Concat(env.Reads.Units, env.Reads.States) {
		if err == nil {
			_, err = t.exec(ctx, `INSERT INTO reads (env, source) VALUES ($1, $2) ON CONFLICT DO NOTHING`, env.Name, source)
		}
	}
	return err
}

// indexEnvironments fills in the columns for the environments that an earlier schema stored.
func (s *Store) indexEnvironments(ctx context.Context) error {
	return s.Update(ctx, func(tx *Tx) error {
		unindexed, err := bodies[policy.Environment](ctx, tx.reader, `SELECT body FROM environments WHERE revision = 0`)
		for _, env := range unindexed {
			if err == nil {
				err = tx.SaveEnvironment(ctx, env)
			}
		}
		return err
	})
}
