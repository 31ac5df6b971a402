package pipeline

import (
	"context"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
)

// recordActs returns what stores the changes that a check for run has really made.
func recordActs(db *envtx.DB, env string, _ *policy.Run) func(context.Context, []policy.Task) error {
	return func(ctx context.Context, tasks []policy.Task) error {
		return db.Update(ctx, env, func(tx *envtx.Tx) error {
			tx.Env.Playbook.Remember(tasks)
			return nil
		})
	}
}
