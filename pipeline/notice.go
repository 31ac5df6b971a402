package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// branchPatience is how long a branch may be unreadable before its channel is told, so that a blip makes no noise.
const branchPatience = 5 * time.Minute

type noticer struct {
	db       *envtx.DB
	catalog  *catalog.Catalog
	branches source.Branches
}

// notice fetches an environment's branch, and starts a run for each environment there that changed.
// It is safe to repeat, which is why a push that is both polled and delivered counts once.
func (n *noticer) notice(ctx context.Context, env string) error {
	branch := n.branches[env]
	err := branch.Look(ctx, func(observations []*source.Observation) error {
		// A run may be traced as soon as its batch is stored, and then has to find what it comes after noticed.
		slices.SortStableFunc(observations, func(a, b *source.Observation) int { return cmp.Compare(a.Env.Depth, b.Env.Depth) })
		merges := gather(observations)
		return envtx.InBatches(ctx, n.db, observations, func(b envtx.Batch, o *source.Observation) error {
			if b.Catalog != n.catalog { // the one in force looks for itself
				return nil
			}
			return b.Update(o.Env.Name, func(tx *envtx.Tx) error { return startRunIfChanged(tx, o, merges) })
		})
	})
	if found, ok := errors.AsType[*source.NewRoots](err); ok {
		return n.discover(ctx, found)
	}
	if err != nil && ctx.Err() == nil && !mayNotWork(err) {
		return errors.Join(err, n.announceUnreadable(ctx, branch, err))
	}
	return err
}

func startRunIfChanged(tx *envtx.Tx, o *source.Observation, merges gathering) error {
	if o.AbsentAt != "" && tx.Env.First == "" {
		tx.Env.Follow(o.Env.RepoKey, o.Env.Branch)
		tx.Env.AbsentAt = cmp.Or(tx.Env.AbsentAt, o.AbsentAt)
	}
	if err := noteBranchError(tx, o); err != nil || o.Err != nil {
		return err
	}
	tx.Env.Follow(o.Env.RepoKey, o.Env.Branch)
	if tx.Env.Noticed != o.Before.Noticed || tx.Env.Settled != o.Before.Settled {
		return source.ErrOvertaken
	}
	cause, changed := tx.Env.Notice(o.State)
	if !changed {
		return nil
	}
	switch err := merges.join(tx, o); {
	case err != nil:
		return err
	case cause == policy.CodeChanged && o.State.Resumes == nil:
		return tx.Replace(cause, policy.Short(tx.Env.Noticed.Commit)+" is newer, and has a card of its own.")
	default:
		return tx.Replace(cause, "The environment's settings changed, so it has a new card.")
	}
}

// noteBranchError tells the channel once that the branch cannot be read, and once that it can again.
func noteBranchError(tx *envtx.Tx, o *source.Observation) error {
	noted := cmp.Or(tx.Env.BranchError, &policy.BranchError{Since: tx.Now})
	if o.Err == nil {
		tx.Env.BranchError = nil
		if !noted.Announced || tx.Env.First == "" && tx.Env.AbsentAt != "" { // a root that has come has its card to say so
			return nil
		}
		return tx.Announce(storage.Event{Text: fmt.Sprintf("%s can be read again, and nothing was missed.", o.Env.Repo)})
	}
	tx.Env.BranchError = noted
	noted.Text = tx.Catalog.Mask.String(o.Err.Error())
	urgent := o.Before.Noticed.Commit == "" || errors.Is(o.Err, git.ErrNoBranch)
	if noted.Announced || !urgent && tx.Now.Sub(noted.Since) < branchPatience {
		return nil
	}
	noted.Announced = true
	if o.AbsentAt != "" {
		return tx.Announce(storage.Event{Text: fmt.Sprintf("It has nothing to plan on branch %s of %s yet: %s.", o.Env.Branch, o.Env.Repo, noted.Text)})
	}
	return tx.Announce(storage.Event{Text: fmt.Sprintf(
		"GitHub: I cannot read branch %s of %s, so nothing is planned or applied. I keep trying.\n%s", o.Env.Branch, o.Env.Repo, noted.Text)})
}
