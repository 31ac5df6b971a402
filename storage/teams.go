package storage

import (
	"context"

	"github.com/plangate/plangate/policy"
)

// Memberships returns what was last read of each of the teams that has ever been asked about.
func (r reader) Memberships(ctx context.Context, teams []policy.Team) (map[policy.Team]policy.Membership, error) {
	known := map[policy.Team]policy.Membership{}
	for _, team := range teams {
		m, err := body[policy.Membership](ctx, r, `SELECT body FROM teams WHERE name = $1`, string(team))
		if err != nil {
			return nil, err
		}
		if m != nil {
			known[team] = *m
		}
	}
	return known, nil
}

// SaveMembership remembers a reading of a team.
func (t *Tx) SaveMembership(ctx context.Context, m policy.Membership) error {
	return t.execBody(ctx, `INSERT INTO teams (body, name) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET body = excluded.body`, m, string(m.Team))
}
