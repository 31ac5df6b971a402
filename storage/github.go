package storage

import (
	"context"
	"time"

	"github.com/plangate/plangate/policy"
)

// Accounts returns the id that each login is pinned to.
func (r reader) Accounts(ctx context.Context) (policy.Accounts, error) {
	rows, err := r.q.QueryContext(ctx, `SELECT login, id FROM accounts`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	accounts := policy.Accounts{}
	for rows.Next() {
		var login string
		var id int64
		if err := rows.Scan(&login, &id); err != nil {
			return nil, err
		}
		accounts[login] = id
	}
	return accounts, rows.Err()
}

// PinAccount ties a login to an id, unless it is tied already: whoever takes a freed login does not inherit it.
func (s *Store) PinAccount(ctx context.Context, login string, id int64) error {
	_, err := s.exec(ctx, `INSERT INTO accounts (login, id) VALUES ($1, $2) ON CONFLICT (login) DO NOTHING`, login, id)
	return err
}

// Provenance is what was learnt of how a commit reached a branch, which GitHub may forget.
type Provenance struct {
	policy.Commit
	FromGit bool `json:"from_git,omitempty"` // its authors include those whom only Git names
	// AskedAt is set on an answer that GitHub may yet improve. It serves only the runs that were made before then.
	AskedAt time.Time `json:"asked_at,omitzero"`
}

// Provenance returns what is remembered of a commit, or nil.
func (r reader) Provenance(ctx context.Context, repo, branch, sha string) (*Provenance, error) {
	return body[Provenance](ctx, r, `SELECT body FROM commits WHERE repo = $1 AND branch = $2 AND sha = $3`, repo, branch, sha)
}

// SaveProvenance remembers a commit.
func (s *Store) SaveProvenance(ctx context.Context, repo, branch string, p Provenance) error {
	return s.execBody(ctx, `INSERT INTO commits (body, repo, branch, sha) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repo, branch, sha) DO UPDATE SET body = excluded.body`, p, repo, branch, p.SHA)
}

// Attributions returns who the contributors without an account were said to be.
func (r reader) Attributions(ctx context.Context) (policy.Attributions, error) {
	rows, err := bodies[policy.Attribution](ctx, r, `SELECT body FROM attributions`)
	all := policy.Attributions{}
	for _, a := range rows {
		all[a.ID] = *a
	}
	return all, err
}

// SaveAttribution remembers who a contributor was said to be.
func (t *Tx) SaveAttribution(ctx context.Context, a policy.Attribution) error {
	return t.execBody(ctx, `INSERT INTO attributions (body, id) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body`, a, a.ID)
}
