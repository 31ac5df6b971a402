package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// lookBack is how many of an environment's runs a rollback, a destroy or an unlock searches.
const lookBack = 200

// recall loads what a command looks back at. Only the newest run is tracked, since no other can change.
func recall(tx *envtx.Tx, command policy.Command) (past policy.Past, err error) {
	last, err := tx.LastRun()
	if err != nil {
		return past, err
	}
	if last != nil {
		past.Runs = []*policy.Run{last}
	}
	if slices.Contains([]policy.Action{policy.AskRollback, policy.AskDestroy, policy.AskUnlock}, command.Action) {
		runs, err := tx.Store.History(tx.Ctx, command.Env, lookBack)
		if err != nil {
			return past, err
		}
		past.Runs = append(past.Runs, slices.DeleteFunc(runs, func(r *policy.Run) bool { return r.ID == tx.Env.LastRun })...)
	}
	if command.Action == policy.AskUnlock {
		if past.Unsaved, err = tx.Store.RunsWith(tx.Ctx, storage.ErroredState); err != nil {
			return past, err
		}
	}
	if id := command.Request.To; id != 0 {
		if past.Named, err = tx.Store.Run(tx.Ctx, id); err != nil && !errors.Is(err, storage.ErrNotFound) {
			return past, err
		}
	}
	past.Report, err = tx.Store.Report(tx.Ctx, command.Report)
	return past, err
}

// spellsSecret reports a request that must not be stored or shown. Masking it would change what it matches.
func spellsSecret(request policy.Request, secrets *mask.Masker) bool {
	return slices.ContainsFunc(request.Options(), func(option policy.Option) bool {
		return slices.ContainsFunc(*option.Values, func(value string) bool { return secrets.String(value) != value })
	})
}

// describeRequest tells whoever asked what happens next.
func describeRequest(run *policy.Run) string {
	const second = " Its card is on the way, and needs someone else's approval."
	switch q := run.Request; {
	case q.Kind == policy.AskRollback:
		return fmt.Sprintf("Planning the rollback of %s to %s, the commit of run %d.", run.Env, policy.Short(run.Commit), q.To) + second
	case q.Kind == policy.AskDestroy:
		return "Planning to destroy " + run.Env + "." + second
	case q.Kind == policy.AskUnlock:
		return "Looking at the state of " + run.Env + "." + second
	case q.Special():
		return "Planning " + run.Env + "." + second
	default:
		return "Planning " + run.Env + ". Its card is on the way."
	}
}
