package pipeline

import (
	"context"
	"errors"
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
	suspects, err := r.mayBeStalled(ctx, noted)
	if err != nil {
		return nil, err
	}
	for _, name := range suspects {
		env, envErr := r.Store.Environment(ctx, name)
		open, err := r.Store.OpenRun(ctx, name)
		if err := errors.Join(envErr, err); err != nil {
			return nil, err
		}
		own, err := r.stallsOf(ctx, env, open, noted)
		if err != nil {
			return nil, err
		}
		stalls = append(stalls, own...)
	}
	return stalls, nil
}

// mayBeStalled returns, by name, the configured environments that are worth reading.
func (r Reader) mayBeStalled(ctx context.Context, noted []policy.Stall) ([]string, error) {
	planning, planningErr := r.Store.OpenIn(ctx, policy.Planning)
	approved, approvedErr := r.Store.OpenIn(ctx, policy.Approved)
	troubled, err := r.Store.Troubled(ctx)
	names := slices.Concat(planning, approved)
	for _, env := range troubled {
		names = append(names, env.Name)
	}
	for _, stall := range noted {
		names = append(names, stall.Env)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return r.Config.Environments[name] == nil })
	slices.Sort(names)
	return slices.Compact(names), errors.Join(planningErr, approvedErr, err)
}

// storedStalls tries a write too, since nothing else shows that the disk is full.
func (r Reader) storedStalls(ctx context.Context) ([]policy.Stall, error) {
	stalls, err := r.Store.Stalls(ctx)
	if stall := r.Store.Unwritable(ctx); stall != nil {
		stalls = append(stalls, *stall)
	}
	return stalls, err
}

func (r Reader) stallsOf(
	ctx context.Context,
	env *policy.Environment,
	last *policy.Run,
	noted []policy.Stall,
) (_ []policy.Stall, err error) {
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
