package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// restFactor is how much longer than its last step a merge rests, so that a thousand runs leave time for clicks.
const restFactor = 4

// merger moves on the runs that share a card.
type merger struct {
	db      *envtx.DB
	reader  Reader
	resting sync.Map // by merge: until when
}

// advance does what the changes in a merge's runs call for. One call answers for any number of them.
func (m *merger) advance(ctx context.Context, job storage.MergeJob) error {
	if until, rests := m.resting.LoadAndDelete(job.Merge); rests && time.Until(until.(time.Time)) > 0 {
		return storage.RetryAfter(time.Until(until.(time.Time)))
	}
	return m.db.Store.Exclusively(ctx, fmt.Sprint("advance/", job.Merge), func() error {
		if err := m.db.Store.Begin(ctx, job); err != nil {
			return err
		}
		began := time.Now()
		v, err := m.reader.MergeView(ctx, job.Merge)
		if err != nil {
			return err
		}
		m.resting.Store(job.Merge, time.Now().Add(restFactor*time.Since(began)))
		moved, err := m.giveTurns(ctx, v)
		return errors.Join(err, m.db.Batch(ctx, func(b envtx.Batch) error { return noteProgress(b, v, moved) }))
	})
}

// giveTurns picks from the view the runs that lose their turn, and those that take it. Each is judged again as it is changed.
func (m *merger) giveTurns(ctx context.Context, v MergeView) (moved bool, err error) {
	runs := map[int64]*policy.Run{}
	room := policy.AtOnce
	for _, member := range v.Members {
		runs[member.Run.ID] = member.Run
		if member.Standing() == policy.StandsApplying {
			room--
		}
	}
	var losing []string
	var next []string
	for _, member := range v.Members {
		run := member.Run
		_, blocked := member.Verdict.Blocker()
		switch {
		case !run.AwaitsTurn():
		case member.Gate.WhyNoTurn(run, member.Verdict, v.Merge, run.Wave(), runs) != "":
			losing = append(losing, run.Env)
		case member.Verdict.Queued(run) && !blocked && len(next) < room:
			next = append(next, run.Env)
		}
	}
	return len(losing)+len(next) > 0, errors.Join(
		envtx.InBatches(ctx, m.db, losing, func(b envtx.Batch, env string) error { return b.Update(env, (*envtx.Tx).KeepOrLoseTurn) }),
		envtx.InBatches(ctx, m.db, next, func(b envtx.Batch, env string) error { return b.Update(env, (*envtx.Tx).TakeTurnIfKept) }))
}

// noteProgress calls those who are needed, unless the view is out of date and another job follows.
func noteProgress(b envtx.Batch, v MergeView, moved bool) error {
	merge, err := b.Store.Merge(b.Ctx, v.Merge.ID)
	if err != nil {
		return err
	}
	merge.Planned = policy.AllPlanned(v.Members)
	if !moved {
		merge.Call(v.Members)
	}
	if merge.Planned != v.Merge.Planned || !slices.Equal(merge.Told, v.Merge.Told) {
		if err := b.Store.SaveMerge(b.Ctx, merge); err != nil {
			return err
		}
	}
	return b.Store.EnqueueOnce(b.Ctx, storage.MergeCardJob{Merge: merge.ID})
}
