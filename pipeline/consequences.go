package pipeline

import (
	"context"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// release lets a run that needs no further approval go, whichever change it was that opened its gate.
func (c *change) release() error {
	run, err := c.open()
	if err != nil || run == nil {
		return err
	}
	if err := c.Release(run); err != nil {
		return err
	}
	return c.saveRuns()
}

// spread passes on a change in the environment to all that shows it or waits for it.
func (c *change) spread(before *policy.Environment) error {
	env := c.Env
	if env.Drift.Pending && !before.Drift.Pending {
		if err := c.queueWork(storage.Checking); err != nil {
			return err
		}
	}
	var jobs []storage.Job
	gateMoved := env.Frozen != before.Frozen || env.LockedByRun != before.LockedByRun || (env.Freeze == nil) != (before.Freeze == nil)
	if gateMoved && env.LastRun != 0 {
		jobs = append(jobs, storage.ShowJob{Run: env.LastRun})
	}
	// The report's button may have died.
	if old := before.Drift.Report; old != 0 && (old != env.Drift.Report || env.Settled != before.Settled || env.LastRun != before.LastRun) {
		jobs = append(jobs, storage.ReportJob{Report: old})
	}
	for _, job := range jobs {
		if err := c.tx.Enqueue(c.ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// Posted says that an environment has a new card, which the cards that wait for it can now link to.
func (p *Pipeline) Posted(ctx context.Context, env string) error {
	if len(p.dependents[env]) == 0 {
		return nil
	}
	return p.change(ctx, env, (*change).tellDependents)
}

// tellDependents redraws, or plans again, the environments that have this one in `after` (G10).
func (c *change) tellDependents() error {
	applied := slices.ContainsFunc(c.runs, func(t *tracked) bool { return t.run.State == policy.Applied && t.moved })
	for _, name := range c.p.dependents[c.Env.Name] {
		err := c.p.changeIn(c.ctx, c.tx, name, func(dependent *change) error {
			last, err := dependent.last()
			if err != nil || last == nil {
				return err
			}
			if applied {
				return dependent.follow(dependent.UpstreamApplied(last, c.Env.Name))
			}
			return dependent.show(last.ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveAttributions stores the answers that the change gave or seconded. A new one may open another environment's gate.
func (c *change) saveAttributions(before policy.Attributions) error {
	for id, a := range c.Attributions {
		if old, known := before[id]; !known || old.Seconded != a.Seconded {
			if err := c.tx.SaveAttribution(c.ctx, a); err != nil {
				return err
			}
		}
	}
	if len(before) == len(c.Attributions) {
		return nil
	}
	states, err := c.tx.OpenStates(c.ctx)
	for env := range states {
		if err == nil && env != c.Env.Name {
			err = c.p.changeIn(c.ctx, c.tx, env, func(other *change) error { return other.show(other.Env.LastRun) })
		}
	}
	return err
}
