package pipeline

import (
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const configurationFact = "configuration"

// resume picks up where the last process, or the last configuration, left off.
func resume(b envtx.Batch, now time.Time) error {
	if err := takeUp(b, now); err != nil {
		return err
	}
	restored, err := b.Store.Restored(b.Ctx)
	if err != nil {
		return err
	}
	environments, err := b.Store.Environments(b.Ctx)
	for _, env := range environments {
		if err == nil {
			err = b.Update(env.Name, func(tx *envtx.Tx) error { return resumeEnvironment(tx, restored) })
		}
	}
	return err
}

// takeUp is what comes first under any new catalog.
func takeUp(b envtx.Batch, now time.Time) error {
	if err := auditConfiguration(b, now); err != nil {
		return err
	}
	if err := followRenames(b); err != nil {
		return err
	}
	return announceRefusals(b, now)
}

func resumeEnvironment(tx *envtx.Tx, restored bool) error {
	run, err := tx.OpenRun()
	if err != nil {
		return err
	}
	env := tx.Config
	if env != nil && env.RunsHere && env.Terraform != nil && tx.Env.Engine == "" && tx.Env.Lineage != "" {
		binary, err := terraform.Find(env.Terraform.Binary) // the first release did not record it
		if err != nil {
			return err
		}
		tx.Env.Engine = terraform.Engine(binary)
	}
	switch {
	case env == nil && !restored && tx.Catalog.Config.Awaits(tx.Env.Name): // its card may yet stand
	case env == nil && run != nil && run.State != policy.Applying:
		tx.Env.Noticed.Settings = "" // should it come back, that is a change
		tx.Env.Restored = tx.Env.Restored || restored
		return tx.Supersede(run, run.Env+" is no longer in the configuration. What it created lives on.")
	case restored:
		if err := tx.Add(tx.Restore(run)); err != nil {
			return err
		}
	case env != nil && run != nil:
		run.Channel = string(env.Channel)
	}
	return tx.QueueWork() // its card is redrawn, under the rules now in force, by the first chores
}

// auditConfiguration records the settings, less their secrets, whenever they or a secret have changed.
func auditConfiguration(b envtx.Batch, now time.Time) error {
	settings, hash := b.Catalog.Audited()
	if last, err := b.Store.Fact(b.Ctx, configurationFact); err != nil || last == hash {
		return err
	}
	if _, err := b.Store.Record(b.Ctx, storage.Event{At: now, Kind: storage.Configured, Digest: hash, Settings: settings}); err != nil {
		return err
	}
	return b.Store.SetFact(b.Ctx, configurationFact, hash)
}
