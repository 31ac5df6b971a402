package envtx

import (
	"context"
	"slices"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// comesAfter returns the environments in `after`, and those of the dependency blocks that close no circle with them.
func comesAfter(ctx context.Context, from reader, c *config.Config, env *config.Environment, units []string) ([]string, error) {
	names := slices.Clone(env.After)
	for _, unit := range units {
		if c.Environments[unit] == nil || slices.Contains(names, unit) {
			continue
		}
		circular, err := leadsTo(ctx, from, c, unit, env.Name, map[string]bool{})
		if err != nil {
			return nil, err
		}
		if !circular {
			names = append(names, unit)
		}
	}
	return names, nil
}

func leadsTo(ctx context.Context, from reader, c *config.Config, name, goal string, seen map[string]bool) (bool, error) {
	if name == goal || seen[name] || c.Environments[name] == nil {
		return name == goal, nil
	}
	seen[name] = true
	env, err := from.Environment(ctx, name)
	if err != nil {
		return false, err
	}
	for _, first := range slices.Concat(c.Environments[name].After, env.Reads.Units) {
		if found, err := leadsTo(ctx, from, c, first, goal, seen); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// writersOf returns the configured environments whose states this one reads.
func writersOf(ctx context.Context, from reader, c *config.Config, env *policy.Environment) ([]*policy.Environment, error) {
	if len(env.Reads.States) == 0 {
		return nil, nil
	}
	writers, err := from.Writers(ctx, env.Name)
	return slices.DeleteFunc(writers, func(writer *policy.Environment) bool { return c.Environments[writer.Name] == nil }), err
}

// readers returns the environments that read this one's state. It asks only when a run or a probation has moved.
func (tx *Tx) readers() (names []string, err error) {
	moved := tx.probationsMoved || slices.ContainsFunc(tx.runs, func(t *tracked) bool { return t.moved })
	if !moved || tx.Config.Terraform == nil {
		return nil, nil
	}
	names, err = tx.Store.Readers(tx.Ctx, tx.Env)
	return slices.DeleteFunc(names, func(name string) bool {
		other := tx.Catalog.Env(name)
		return other == nil || other.Terraform == nil
	}), err
}
