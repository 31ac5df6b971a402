package pipeline

import (
	"context"
	"slices"

	"github.com/plangate/plangate/policy"
)

// Stalls returns all that is stuck: the installation's first, and then one of each kind for each environment.
func (r Reader) Stalls(ctx context.Context) ([]policy.Stall, error) {
	noted, err := r.storedStalls(ctx)
	if err != nil {
		return nil, err
	}
	stalls := oldestOfEachKind(noted, "")
	states, err := r.Store.OpenStates(ctx)
	if err != nil {
		return nil, err
	}
	environments, err := r.Store.Environments(ctx)
	if err != nil {
		return nil, err
	}
	for _, env := range environments {
		if r.Config.Environments[env.Name] == nil {
			continue
		}
		var open *policy.Run
		if state := states[env.Name]; state == policy.Planning || state == policy.Approved {
			if open, err = r.Store.OpenRun(ctx, env.Name); err != nil {
				return nil, err
			}
		}
		own, err := r.stallsOf(ctx, env, open, noted)
		if err != nil {
			return nil, err
		}
		stalls = append(stalls, own...)
	}
	return stalls, nil
}

// storedStalls tries a write too, since nothing else shows that the disk is full.
func (r Reader) storedStalls(ctx context.Context) ([]policy.Stall, error) {
	stalls, err := r.Store.Stalls(ctx)
	if stall := r.Store.Unwritable(ctx); stall != nil {
		stalls = append(stalls, *stall)
	}
	return stalls, err
}

func (r Reader) stallsOf(ctx context.Context, env *policy.Environment, last *policy.Run, noted []policy.Stall) (_ []policy.Stall, err error) {
	var lockedBy *policy.Run
	if env.LockedByRun != 0 {
		if lockedBy, err = r.Store.Run(ctx, env.LockedByRun); err != nil {
			return nil, err
		}
	}
	return append(env.Stalls(last, lockedBy), oldestOfEachKind(noted, env.Name)...), nil
}

// oldestOfEachKind picks from one environment's stalls, or with "" from the installation's.
func oldestOfEachKind(stalls []policy.Stall, env string) (oldest []policy.Stall) {
	for _, stall := range stalls {
		if stall.Env != env {
			continue
		}
		if i := slices.IndexFunc(oldest, func(s policy.Stall) bool { return s.Kind == stall.Kind }); i < 0 {
			oldest = append(oldest, stall)
		} else if stall.Since.Before(oldest[i].Since) {
			oldest[i] = stall
		}
	}
	return oldest
}
