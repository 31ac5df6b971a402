package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// target is a hash of the infrastructure that the settings point at, as far as they tell.
func (p *Pipeline) target(env *config.Environment) string {
	if t := env.Terraform; t != nil {
		return p.Store.KeyedHash(fmt.Appendf(nil, "%q %q %q %q", repoKey(env), t.Dir, t.Workspace, env.Unexpanded().BackendConfig))
	}
	a := env.Ansible
	return p.Store.KeyedHash(fmt.Appendf(nil, "%q %q %q %q %q", repoKey(env), a.Dir, a.Playbook, a.Inventory, a.Args))
}

// followRenames hands each environment the guards of whichever managed its infrastructure under the last configuration.
// A rename that the settings do not give away is found by the state, in claimState.
func (p *Pipeline) followRenames(ctx context.Context, tx *storage.Tx) error {
	stored, err := tx.Environments(ctx)
	if err != nil {
		return err
	}
	formerOf := p.formerOwners(stored)
	for _, former := range formerOf {
		if !p.stillManages(former) {
			if err := p.handOver(ctx, tx, former); err != nil {
				return err
			}
		}
	}
	for _, name := range p.Config.Names() {
		err := p.changeIn(ctx, tx, name, func(c *change) error {
			c.Env.Target = p.target(p.Config.Environments[name])
			former := formerOf[name]
			if former == nil {
				return nil
			}
			if err := c.inherit(former); err != nil {
				return err
			}
			c.Env.StateLocation = former.StateLocation
			c.Env.Lineage = former.Lineage
			if p.stillManages(former) { // a second name for it, whose state is not this one's to use
				c.Env.HandOver(true)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// formerOwners returns, by the name of each heir, what was remembered of the environment that it inherits from.
func (p *Pipeline) formerOwners(stored []*policy.Environment) map[string]*policy.Environment {
	known := map[string]*policy.Environment{}
	leftTarget := map[string]*policy.Environment{}
	leftSettings := map[string]*policy.Environment{}
	usesSettings := map[string]*policy.Environment{}
	for _, env := range stored {
		known[env.Name] = env
		switch {
		case env.First == "":
		case p.stillManages(env):
			usesSettings[string(p.Config.Environments[env.Name].Queue)+p.settings[env.Name]] = env
		default:
			leftTarget[env.Target] = env
			leftSettings[cmp.Or(env.Noticed.Settings, env.Settled.Settings)] = env
		}
	}
	formerOf := map[string]*policy.Environment{}
	for name, env := range p.Config.Environments {
		former := leftSettings[p.settings[name]]
		if known[name] == nil || known[name].Target != "" && !p.stillManages(known[name]) {
			former = cmp.Or(former, leftTarget[p.target(env)])
		}
		if known[name] == nil {
			former = cmp.Or(former, usesSettings[string(env.Queue)+p.settings[name]])
		}
		if former != nil && former.Name != name {
			formerOf[name] = former
		}
	}
	return formerOf
}

func (p *Pipeline) stillManages(stored *policy.Environment) bool {
	env := p.Config.Environments[stored.Name]
	return env != nil && (stored.Target == "" || stored.Target == p.target(env))
}

// handOver refuses while an apply is unaccounted for: its outcome would be recorded under the old name.
func (p *Pipeline) handOver(ctx context.Context, tx *storage.Tx, former *policy.Environment) error {
	return p.changeIn(ctx, tx, former.Name, func(c *change) error {
		run, err := c.open()
		if err != nil {
			return err
		}
		if former.UninspectedRun != 0 || run != nil && run.State == policy.Applying {
			return fmt.Errorf("another environment would take over from %s, whose apply has not ended: "+
				"run plangate with the old name until it has, and rename it then", former.Name)
		}
		c.Env.HandOver(p.Config.Environments[former.Name] != nil)
		if run != nil && p.Config.Environments[former.Name] == nil {
			return c.Supersede(run, former.Name+" has another name now, and a new card under that name.")
		}
		return nil
	})
}

func (c *change) inherit(former *policy.Environment) error {
	text := fmt.Sprintf("%s manages what %s did, so it takes over any freeze and any unfinished apply.", c.Env.Name, former.Name)
	if !c.Env.Inherit(*former) {
		return c.announce(storage.Event{Text: text})
	}
	if err := c.replace(policy.SettingsChanged, c.Env.Name+" has taken over the history of "+former.Name+", and has a new card."); err != nil {
		return err
	}
	return c.announce(storage.Event{Text: text + " Commits that were held or not applied there are so here, with their authors."})
}
