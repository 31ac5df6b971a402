package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
)

// Run returns one run.
func (r reader) Run(ctx context.Context, id int64) (*policy.Run, error) {
	run, err := body[policy.Run](ctx, r, `SELECT body FROM runs WHERE id = $1`, id)
	if run == nil && err == nil {
		return nil, fmt.Errorf("run %d: %w", id, ErrNotFound)
	}
	return run, err
}

// OpenRun returns the environment's open run, or nil.
func (r reader) OpenRun(ctx context.Context, env string) (*policy.Run, error) {
	return body[policy.Run](ctx, r, `SELECT body FROM runs WHERE env = $1 AND is_open`, env)
}

// OpenStates returns the state of each open run, by environment.
func (r reader) OpenStates(ctx context.Context) (map[string]policy.State, error) {
	states := map[string]policy.State{}
	var env string
	var state policy.State
	return states, r.each(ctx, []any{&env, &state}, func() { states[env] = state }, `SELECT env, state FROM runs WHERE is_open`)
}

// OpenRuns returns the numbers of the open runs.
func (r reader) OpenRuns(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, r, `SELECT id FROM runs WHERE is_open`)
}

// OpenIn returns the environments whose open run is in that state.
func (r reader) OpenIn(ctx context.Context, state policy.State) ([]string, error) {
	return column[string](ctx, r, `SELECT env FROM runs WHERE is_open AND state = $1`, state)
}

// History returns an environment's latest runs under any of its names, newest first.
func (r reader) History(ctx context.Context, name string, most int) (all []*policy.Run, err error) {
	env, err := r.Environment(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, t := range env.Tenures() {
		runs, err := bodies[policy.Run](ctx, r, `SELECT body FROM runs WHERE env = $1 AND id > $2 AND id <= $3 ORDER BY id DESC LIMIT $4`,
			t.Name, t.After, t.Last, most)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	slices.SortFunc(all, func(a, b *policy.Run) int { return cmp.Compare(b.ID, a.ID) })
	all = slices.CompactFunc(all, func(a, b *policy.Run) bool { return a.ID == b.ID }) // it may have inherited from one name twice
	return all[:min(len(all), most)], nil
}

// SaveRun stores a run, numbering it if it is new. A run that has ended loses its plan and workspace.
func (t *Tx) SaveRun(ctx context.Context, run *policy.Run) (err error) {
	if run.ID == 0 {
		run.ID, err = t.next(ctx, "runs")
		if err != nil {
			return err
		}
	}
	err = t.execBody(ctx, `INSERT INTO runs (body, id, env, state, is_open, expires_at, ended_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body, state = excluded.state, is_open = excluded.is_open,
			expires_at = excluded.expires_at, ended_at = excluded.ended_at`,
		run, run.ID, run.Env, run.State, run.State.Open(), run.ExpiresAt.UnixMilli(), run.EndedAt.UnixMilli())
	if err != nil || run.State.Open() {
		return err
	}
	_, err = t.exec(ctx, `DELETE FROM sealed_files WHERE run = $1 AND name IN ($2, $3)`, run.ID, PlanFile, WorkspaceFile)
	return err
}
