package storage

import (
	"context"
	"database/sql"
	"errors"
)

// Post is where a message is in Slack, and a hash of what it last said. It is never the source of any decision.
type Post struct {
	Channel string
	TS      string
	Hash    string
	Thread  string // the TS of the message that it replies to, if any
}

// Post returns the message of that name, which is the zero Post if it was never sent.
func (r reader) Post(ctx context.Context, name string) (p Post, err error) {
	err = r.q.QueryRowContext(ctx, `SELECT channel, ts, hash, thread FROM posts WHERE name = $1`, name).Scan(&p.Channel, &p.TS, &p.Hash, &p.Thread)
	if errors.Is(err, sql.ErrNoRows) {
		return Post{}, nil
	}
	return p, err
}

// SavePost remembers a message that was sent or edited.
func (s *Store) SavePost(ctx context.Context, name string, p Post) error {
	_, err := s.exec(ctx, `INSERT INTO posts (name, channel, ts, hash, thread) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (name) DO UPDATE SET channel = excluded.channel, ts = excluded.ts, hash = excluded.hash, thread = excluded.thread`,
		name, p.Channel, p.TS, p.Hash, p.Thread)
	return err
}
