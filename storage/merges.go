package storage

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/policy"
)

// Merge returns one merge.
func (r reader) Merge(ctx context.Context, id int64) (*policy.Merge, error) {
	merge, err := body[policy.Merge](ctx, r, `SELECT body FROM merges WHERE id = $1`, id)
	if merge == nil && err == nil {
		return nil, fmt.Errorf("merge %d: %w", id, ErrNotFound)
	}
	return merge, err
}

// MergesAt returns the merges that left a branch at that head.
func (r reader) MergesAt(ctx context.Context, head string) ([]*policy.Merge, error) {
	return bodies[policy.Merge](ctx, r, `SELECT body FROM merges WHERE head = $1 ORDER BY id`, head)
}

// OpenMerges returns the numbers of the merges that have an open run.
func (r reader) OpenMerges(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, r, `SELECT DISTINCT merge_id FROM merge_runs JOIN runs ON id = run WHERE is_open`)
}

// MergeRuns returns a merge's runs, by environment and then oldest first.
func (r reader) MergeRuns(ctx context.Context, merge int64) ([]*policy.Run, error) {
	return bodies[policy.Run](ctx, r, `SELECT body FROM merge_runs JOIN runs ON id = run WHERE merge_id = $1 ORDER BY runs.env, id`, merge)
}

// MergeEnvironments returns the environments that have a run in a merge.
func (r reader) MergeEnvironments(ctx context.Context, merge int64) ([]string, error) {
	return column[string](ctx, r, `SELECT DISTINCT env FROM merge_runs WHERE merge_id = $1 ORDER BY env`, merge)
}

// ApprovedInMerge returns the environments whose run in a merge is about to apply.
func (r reader) ApprovedInMerge(ctx context.Context, merge int64) ([]string, error) {
	return column[string](ctx, r, `SELECT runs.env FROM merge_runs JOIN runs ON id = run WHERE merge_id = $1 AND state = $2`, merge, policy.Approved)
}

// MergeOf returns the number of a run's merge, or 0.
func (r reader) MergeOf(ctx context.Context, run int64) (merge int64, err error) {
	err = r.q.QueryRowContext(ctx, `SELECT coalesce(max(merge_id), 0) FROM merge_runs WHERE run = $1`, run).Scan(&merge)
	return merge, err
}

// SaveMerge stores a merge, numbering it if it is new.
func (t *Tx) SaveMerge(ctx context.Context, merge *policy.Merge) (err error) {
	if merge.ID == 0 {
		merge.ID, err = t.next(ctx, "merges")
		if err != nil {
			return err
		}
	}
	return t.execBody(ctx, `INSERT INTO merges (body, id, head) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body`, merge, merge.ID, merge.Head)
}

// AddToMerge enters a stored run in its merge.
func (t *Tx) AddToMerge(ctx context.Context, run *policy.Run) error {
	_, err := t.exec(ctx, `INSERT INTO merge_runs (run, merge_id, env) VALUES ($1, $2, $3)`, run.ID, run.Merge, run.Env)
	return err
}

// Listing returns what a version of a merge's card listed, or nil.
func (r reader) Listing(ctx context.Context, id string) (*policy.Listing, error) {
	return body[policy.Listing](ctx, r, `SELECT body FROM listings WHERE id = $1`, id)
}

// SaveListing stores a listing. It has to be stored before a button quotes it.
func (s *Store) SaveListing(ctx context.Context, l policy.Listing) error {
	return s.execBody(ctx, `INSERT INTO listings (body, id, merge_id) VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING`, l, l.ID(), l.Merge)
}

func (s *Store) pruneListings(ctx context.Context) error {
	return s.deleteInBatches(ctx, `DELETE FROM listings WHERE id IN (SELECT id FROM listings WHERE merge_id NOT IN (
		SELECT merge_id FROM merge_runs JOIN runs ON runs.id = run WHERE is_open) LIMIT 100)`)
}
