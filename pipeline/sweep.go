package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	sweepInterval  = 5 * time.Second
	choresInterval = 15 * time.Minute
)

type sweeper struct {
	db         *envtx.DB
	catalog    *catalog.Catalog
	branches   source.Branches
	members    *members
	namedTeams []policy.Team
	teams      *teams
	leases     *lease.Keeper
	nextChores *time.Time // handed on when only the roots change
}

// sweep does what falls due with time.
func (s *sweeper) sweep(ctx context.Context) error {
	defer s.db.Log.Debug("swept", "from", s.db.Now())
	err := s.db.Batch(ctx, func(b envtx.Batch) error {
		if err := s.recoverRestored(b); err != nil {
			return err
		}
		return s.recoverLeases(b)
	})
	if err != nil {
		return err
	}
	due, err := s.db.Store.Due(ctx, s.db.Now())
	for _, env := range due {
		err = errors.Join(err, s.db.Update(ctx, env, expire), s.db.Update(ctx, env, tick))
	}
	return errors.Join(err, s.chores(ctx), s.members.keepVerified(ctx), s.teams.keepFresh(ctx, s.namedTeams), s.reportMissingWorkers(ctx))
}

func expire(tx *envtx.Tx) error {
	run, err := tx.OpenRun()
	if err == nil && run != nil {
		_, err = tx.Expire(run)
	}
	return err
}

// tick does what has fallen due for one environment. It is called only from the time that policy.Gate.NextDue gives.
func tick(tx *envtx.Tx) error {
	if tx.Config == nil { // a reload has just removed it
		return nil
	}
	due := tx.Tick()
	if due.FreezeEnded {
		expired, err := tx.LastRun()
		if err == nil {
			err = tx.Add(tx.ReplanAfterFreeze(expired), nil)
		}
		if err != nil {
			return err
		}
	}
	if !due.Remind {
		return nil
	}
	last, err := tx.Store.Report(tx.Ctx, tx.Env.Drift.Report)
	if err != nil {
		return err
	}
	return publishReport(tx, tx.Reminder(last))
}

// chores removes old files, and makes sure that each open run's card is still there: Slack tells nobody of a deletion.
func (s *sweeper) chores(ctx context.Context) error {
	now := s.db.Now()
	if now.Before(*s.nextChores) {
		return nil
	}
	if err := errors.Join(s.showAgain(ctx), retireDestroyed(ctx, s.db)); err != nil { // the next sweep tries again
		return err
	}
	*s.nextChores = now.Add(choresInterval)
	if retention := time.Duration(s.catalog.Config.Retention); retention > 0 {
		return s.db.Store.Prune(ctx, now.Add(-retention))
	}
	return nil
}

// showAgain queues the messages that people may act on, which also takes them to a new channel.
func (s *sweeper) showAgain(ctx context.Context) error {
	open, openErr := s.db.Store.OpenRuns(ctx)
	merges, mergesErr := s.db.Store.OpenMerges(ctx)
	troubled, err := s.db.Store.Troubled(ctx)
	if err := errors.Join(openErr, mergesErr, err); err != nil {
		return err
	}
	var jobs []storage.Job
	for _, id := range merges {
		jobs = append(jobs, storage.MergeJob{Merge: id}, storage.MergeCardJob{Merge: id, Verify: true}, storage.MergeThreadJob{Merge: id})
	}
	for _, run := range open {
		jobs = append(jobs, storage.ShowJob{Run: run, Verify: true})
	}
	for _, env := range troubled {
		if env.Drift.Report != 0 && env.Drift.Condition != policy.Clean && s.catalog.Env(env.Name) != nil {
			jobs = append(jobs, storage.ReportJob{Report: env.Drift.Report})
		}
	}
	return envtx.InBatches(ctx, s.db, jobs, envtx.Batch.Enqueue)
}

// recoverRestored deals with a database that was put back under running nodes, as a start would.
func (s *sweeper) recoverRestored(b envtx.Batch) error {
	if restoring, err := b.Store.Restoring(b.Ctx); err != nil || !restoring {
		return err
	}
	for _, branch := range s.branches.Distinct() {
		b.Store.AfterCommit(branch.Forget) // the database may know nothing of its head
	}
	return resume(b, s.db.Now())
}

// recoverLeases frees the environments of jobs that died. A preview starts again; an apply never does.
func (s *sweeper) recoverLeases(b envtx.Batch) error {
	expired, err := b.Store.ExpiredLeases(b.Ctx)
	for _, dead := range slices.DeleteFunc(expired, s.leases.Holds) {
		if err == nil {
			_, err = b.Store.ReleaseLease(b.Ctx, dead)
		}
		for _, step := range []func(*envtx.Tx) error{abandonApply, (*envtx.Tx).QueueWork} {
			if err == nil {
				err = b.Update(dead.Name, step)
			}
		}
	}
	return err
}

func (s *sweeper) reportMissingWorkers(ctx context.Context) error {
	nodes, err := s.db.Store.WorkingNodes(ctx)
	if err != nil {
		return err
	}
	for _, state := range []policy.State{policy.Planning, policy.Approved} {
		names, readErr := s.db.Store.OpenIn(ctx, state)
		err = errors.Join(err, readErr)
		for _, name := range names {
			if env := s.catalog.Env(name); env != nil {
				err = errors.Join(err, s.reportMissingWorker(ctx, env, nodes))
			}
		}
	}
	return err
}

// reportMissingWorker says on the card when no node takes a run's queue, which would otherwise wait in silence.
func (s *sweeper) reportMissingWorker(ctx context.Context, env *catalog.Environment, nodes []storage.Node) error {
	if env.RunsHere {
		return nil
	}
	run, err := s.db.Store.OpenRun(ctx, env.Name)
	if err != nil || run == nil || !run.NeedsWork() {
		return err
	}
	delay := fmt.Sprintf("No worker is running for the queue %s. Start one with: plangate worker --queue %[1]s", env.Queue)
	reported := run.Delay == delay
	if hasWorker(env, nodes) != reported {
		return nil
	}
	if reported {
		delay = ""
	}
	return s.db.UpdateRun(ctx, run, run.State, func(_ *envtx.Tx, run *policy.Run) error {
		run.Delay = delay
		return nil
	})
}

func hasWorker(env *catalog.Environment, nodes []storage.Node) bool {
	return env.RunsHere || slices.ContainsFunc(nodes, func(n storage.Node) bool { return slices.Contains(n.Queues, string(env.Queue)) })
}
