package storage

import (
	"context"

	"github.com/plangate/plangate/policy"
)

// PullPreview returns a pull request's newest preview in one environment, or nil.
func (r reader) PullPreview(ctx context.Context, repo string, pull int, env string) (*policy.PullPreview, error) {
	return body[policy.PullPreview](ctx, r, `SELECT body FROM trials WHERE repo = $1 AND pull = $2 AND env = $3`, repo, pull, env)
}

// PullPreviews returns a pull request's newest preview in each environment.
func (r reader) PullPreviews(ctx context.Context, repo string, pull int) ([]*policy.PullPreview, error) {
	return bodies[policy.PullPreview](ctx, r, `SELECT body FROM trials WHERE repo = $1 AND pull = $2 ORDER BY env`, repo, pull)
}

// SavePullPreview stores a pull request's preview in the place of the last.
func (t *Tx) SavePullPreview(ctx context.Context, repo string, pull int, preview *policy.PullPreview) error {
	return t.execBody(ctx, `INSERT INTO trials (body, repo, pull, env, saved_at) VALUES ($1, $2, $3, $4, (SELECT ms FROM clock))
		ON CONFLICT (repo, pull, env) DO UPDATE SET body = excluded.body, saved_at = excluded.saved_at`, preview, repo, pull, preview.Env)
}
