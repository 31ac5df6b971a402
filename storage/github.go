package storage

import (
	"context"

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

// Pin ties a login to an id, unless it is tied already: whoever takes a freed login does not inherit it.
func (s *Store) Pin(ctx context.Context, login string, id int64) error {
	_, err := s.exec(ctx, `INSERT INTO accounts (login, id) VALUES ($1, $2) ON CONFLICT (login) DO NOTHING`, login, id)
	return err
}

// Provenance returns what was learnt of how a commit reached a branch, or nil.
func (r reader) Provenance(ctx context.Context, repo, branch, sha string) (*policy.Commit, error) {
	return body[policy.Commit](ctx, r, `SELECT body FROM commits WHERE repo = $1 AND branch = $2 AND sha = $3`, repo, branch, sha)
}

// SaveProvenance remembers how a commit reached a branch, which GitHub may forget.
func (s *Store) SaveProvenance(ctx context.Context, repo, branch string, c policy.Commit) error {
	return s.execBody(ctx, `INSERT INTO commits (body, repo, branch, sha) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repo, branch, sha) DO NOTHING`, c, repo, branch, c.SHA)
}
