package pipeline

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/policy"
)

// actsPatience outlasts a database that is briefly away: no later check can find out what this one did.
const actsPatience = 30 * time.Second

// recordActs returns what stores the changes that a check for run has really made.
// A drift check's stand-in for a run has no state.
func recordActs(db *envtx.DB, env string, run *policy.Run) func(context.Context, []policy.Task) error {
	return func(ctx context.Context, acted []policy.Task) error {
		return storeActs(ctx, db, env, acted, func(tx *envtx.Tx) error {
			if run.State == "" {
				return tx.DriftCheckActed(acted)
			}
			return tx.RunActed(run, acted)
		})
	}
}

// recordPullActs is recordActs for a pull request, whose preview is stored only once it has ended.
func recordPullActs(db *envtx.DB, number int, preview *policy.PullPreview) func(context.Context, []policy.Task) error {
	return func(ctx context.Context, acted []policy.Task) error {
		preview.Acted = policy.MergeTasks(preview.Acted, acted)
		return storeActs(ctx, db, preview.Env, acted, func(tx *envtx.Tx) error {
			return tx.AuditActs(fmt.Sprintf("the preview of pull request #%d", number), preview.Head, acted)
		})
	}
}

func storeActs(ctx context.Context, db *envtx.DB, env string, acted []policy.Task, step func(*envtx.Tx) error) (err error) {
	trying, stop := context.WithTimeout(ctx, actsPatience)
	defer stop()
	periodic.Every(trying, time.Second, db.Warn("recording what a check changed"), func(context.Context) error {
		err = db.Update(envtx.Finishing(ctx), env, step)
		if err == nil {
			stop()
		} else { // the log and the error are then the only record
			err = fmt.Errorf("%s, which could not be stored: %w", strings.Join(policy.DescribeActs(acted), "; "), err)
		}
		return err
	})
	return err
}
