package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const configurationFact = "configuration"

// resume picks up where the last process, or the last configuration, left off.
func (p *Pipeline) resume(ctx context.Context, tx *storage.Tx) error {
	if p.node.chat == nil {
		return nil
	}
	if err := p.auditConfiguration(ctx, tx); err != nil {
		return err
	}
	if err := p.followRenames(ctx, tx); err != nil {
		return err
	}
	restored, err := tx.Restored(ctx)
	if err != nil {
		return err
	}
	environments, err := tx.Environments(ctx)
	for _, env := range environments {
		if err == nil {
			err = p.changeIn(ctx, tx, env.Name, func(c *change) error { return c.resume(restored) })
		}
	}
	return err
}

func (c *change) resume(restored bool) error {
	run, err := c.open()
	if err != nil {
		return err
	}
	env := c.p.Config.Environments[c.Env.Name]
	if env != nil && env.Terraform != nil && c.Env.Engine == "" && c.Env.Lineage != "" && c.p.works(env) {
		binary, err := terraform.Find(env.Terraform.Binary) // the first release did not record it
		if err != nil {
			return err
		}
		c.Env.Engine = terraform.Engine(binary)
	}
	switch {
	case env == nil && run != nil && run.State != policy.Applying:
		c.Env.Noticed.Settings = "" // should it come back, that is a change
		c.Env.Restored = c.Env.Restored || restored
		return c.Supersede(run, run.Env+" is no longer in the configuration. What it created lives on.")
	case restored:
		if err := c.follow(c.Restore(run)); err != nil {
			return err
		}
	case env != nil && run != nil:
		run.Channel = string(env.Channel)
	}
	return c.resumeWork() // its card is redrawn, under the rules now in force, by the first chores
}

// auditConfiguration records the settings, less their secrets, whenever they or a secret have changed.
func (p *Pipeline) auditConfiguration(ctx context.Context, tx *storage.Tx) error {
	shared := *p.Config
	shared.Listen, shared.Workers = "", 0 // each node's own
	settings, err := json.Marshal(shared)
	if err != nil {
		return err
	}
	hash := p.Store.KeyedHash(fmt.Append(slices.Clone(settings), p.settings))
	if last, err := tx.Fact(ctx, configurationFact); err != nil || last == hash {
		return err
	}
	if _, err := tx.Record(ctx, storage.Event{At: p.Now(), Kind: storage.Configured, Digest: hash, Settings: settings}); err != nil {
		return err
	}
	return tx.SetFact(ctx, configurationFact, hash)
}
