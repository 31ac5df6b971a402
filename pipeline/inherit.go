package pipeline

import (
	"fmt"
	"reflect"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// followRenames hands each environment the guards of whichever managed its infrastructure under the last configuration.
// A rename that the settings do not give away is found by the state, in claimState.
func followRenames(b envtx.Batch) error {
	stored, err := b.Store.Environments(b.Ctx)
	if err != nil {
		return err
	}
	formerOf := b.Catalog.FormerOwners(stored)
	for _, former := range formerOf {
		if !b.Catalog.StillManages(former) {
			if err := b.Update(former.Name, handOver); err != nil {
				return err
			}
		}
	}
	known := map[string]*policy.Environment{}
	for _, history := range stored {
		known[history.Name] = history
	}
	for _, env := range b.Catalog.Environments {
		was := known[env.Name]
		if was != nil && was.Target == env.Target && was.Origin == env.Origin.Identity() && formerOf[env.Name] == nil {
			continue
		}
		err := b.Update(env.Name, func(tx *envtx.Tx) error {
			tx.Env.Target = env.Target
			tx.Env.Origin = env.Origin.Identity()
			former := formerOf[env.Name]
			if former == nil {
				return nil
			}
			err := inherit(tx, former)
			tx.Env.StateLocation = former.StateLocation
			tx.Env.Lineage = former.Lineage
			if b.Catalog.StillManages(former) { // a second name for it, whose state is not this one's to use
				tx.Env.HandOver(true)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// claimState makes sure that the state which a session has just read is its environment's alone.
// verdict is why the session must not go on, and what the transaction did stands all the same.
func claimState(tx *envtx.Tx, found *policy.StateIdentity) (verdict, err error) {
	if tx.Env.Applied.Commit != "" && *found == (policy.StateIdentity{Location: tx.Env.StateLocation, Lineage: tx.Env.Lineage}) {
		return nil, nil
	}
	others, err := tx.Store.NearState(tx.Ctx, *found)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		configured := tx.Catalog.Env(other.Name)
		switch {
		case other.Name == tx.Env.Name:
		case !tx.Env.SharesState(*found, other):
			if tx.Env.ResemblesState(*found, other) {
				found.CopyOf = other.Name
			}
		case configured != nil && isMoved(configured, tx.Config):
			return outcome.Soon("It has taken over from " + other.Name + "."), followMove(tx, other)
		case configured != nil && configured.Terraform != nil:
			return sharedState(other), nil
		case tx.Env.Appeared && tx.Config != nil && !tx.Config.IsDeclared() && other.MayHaveResources():
			return outcome.Stopped(fmt.Sprintf("This is the Terraform state of %s, which a new folder cannot take over by itself.", other.Name),
				fmt.Sprintf("Give this root a state of its own. If it is meant to take over, add the entry `%s: {}` to the configuration.", tx.Env.Name)), nil
		default:
			if err := tx.Update(other.Name, handOver); err != nil {
				return nil, err
			}
			return outcome.Soon("It has taken over from " + other.Name + "."), inherit(tx, other)
		}
	}
	tx.Env.UseState(*found)
	return nil, nil
}

// isMoved reports whether a root that has gone may live on in another folder. That must bring it under no other rules.
func isMoved(from, to *catalog.Environment) bool {
	return to != nil && from.IsLeftBehind() && to.Origin != nil && to.Origin.Template == from.Origin.Template &&
		(to.IsDeclared() || reflect.DeepEqual(from.Rules, to.Rules))
}

func followMove(tx *envtx.Tx, former *policy.Environment) error {
	err := tx.Update(former.Name, func(left *envtx.Tx) error {
		if err := retire(left); err != nil {
			return err
		}
		left.Config = nil
		return handOver(left)
	})
	if err == nil {
		err = tx.Store.MoveWritten(tx.Ctx, former.Name, tx.Env.Name)
	}
	if err != nil {
		return err
	}
	return inherit(tx, former)
}

func sharedState(owner *policy.Environment) error {
	next := fmt.Sprintf("Give this environment a backend, key or workspace of its own. To rename %s, remove it from the configuration.", owner.Name)
	if owner.StateLocation == "" {
		next += fmt.Sprintf(" If this state is only a copy, /plangate plan %s lets plangate tell the two apart.", owner.Name)
	}
	return outcome.Stopped(fmt.Sprintf("This is the Terraform state of %s, so an approval here would change the resources of %[1]s.", owner.Name), next)
}

// handOver refuses while an apply is unaccounted for: its outcome would be recorded under the old name.
func handOver(tx *envtx.Tx) error {
	run, err := tx.OpenRun()
	if err != nil {
		return err
	}
	if tx.Env.UninspectedRun != 0 || run != nil && run.State == policy.Applying {
		return fmt.Errorf("another environment would take over from %s, whose apply has not ended: "+
			"run plangate with the old name until it has, and rename it then", tx.Env.Name)
	}
	tx.Env.HandOver(tx.Config != nil)
	if run != nil && tx.Config == nil {
		return tx.Supersede(run, tx.Env.Name+" has another name now, and a new card under that name.")
	}
	return nil
}

func inherit(tx *envtx.Tx, former *policy.Environment) error {
	if !tx.Catalog.StillManages(former) {
		if err := tx.Store.MoveWritten(tx.Ctx, former.Name, tx.Env.Name); err != nil {
			return err
		}
	}
	text := fmt.Sprintf("%s manages what %s did, so it takes over any freeze and any unfinished apply.", tx.Env.Name, former.Name)
	if !tx.Env.Inherit(*former) {
		return tx.Announce(storage.Event{Text: text})
	}
	// With no run to replace, the next look at the branch starts one.
	open, err := tx.OpenRun()
	if err == nil && open != nil {
		err = tx.Replace(policy.SettingsChanged, tx.Env.Name+" has taken over the history of "+former.Name+", and has a new card.")
	}
	if err != nil {
		return err
	}
	return tx.Announce(storage.Event{Text: text + " Commits that were held or not applied there are so here, with their authors."})
}
