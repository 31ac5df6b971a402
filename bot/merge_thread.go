package bot

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// The order in which the cards of a merge's thread are drawn.
const (
	urgencyWatched  = iota + 1 // someone has pressed one of its buttons
	urgencyApart               // it has failed, or is decided on its own card
	urgencyOdd                 // its plan is unlike the others
	urgencyOrdinary            // from here on, they yield to the merge's card
	urgencyEnded
	urgencyChore
)

// planningPatience is how long the ordinary cards wait for the last plan.
const planningPatience = 5 * time.Minute

func urgencyOf(v pipeline.View, verify bool) int {
	standing := policy.Member{Run: v.Run, Gate: v.Gate, Verdict: v.Verdict}.Standing()
	switch {
	case verify:
		return urgencyChore
	case slices.ContainsFunc(v.Run.Decisions, func(d policy.Decision) bool { return d.By != "" && d.Wave == 0 }):
		return urgencyWatched
	case standing == policy.StandsFailed, standing == policy.StandsApart, len(v.Run.Acted.All()) > 0:
		return urgencyApart
	case v.Run.State.Open():
		return urgencyOrdinary
	default:
		return urgencyEnded
	}
}

// putInLine leaves a run's card to its merge's thread. Whatever changed that card may have changed the merge too.
func (b *Bot) putInLine(ctx context.Context, v pipeline.View, verify bool) error {
	return b.store.Update(ctx, func(tx *storage.Tx) error {
		return errors.Join(
			tx.NoteUnshown(ctx, storage.Unshown{Run: v.Run.ID, Urgency: urgencyOf(v, verify), Verify: verify}),
			tx.EnqueueOnce(ctx, storage.MergeJob{Merge: v.Run.Merge}),
			tx.EnqueueOnce(ctx, storage.MergeThreadJob{Merge: v.Run.Merge}))
	})
}

// lineUp follows the drawing of a merge's card. One that was posted anew gets its thread again.
func (b *Bot) lineUp(ctx context.Context, merge view.Merge, created bool) error {
	err := b.store.Update(ctx, func(tx *storage.Tx) (err error) {
		for _, member := range merge.Members {
			if err == nil && created && !member.Elsewhere {
				v := pipeline.View{Run: member.Run, Gate: member.Gate, Verdict: member.Verdict}
				err = tx.NoteUnshown(ctx, storage.Unshown{Run: member.Run.ID, Urgency: urgencyOf(v, false)})
			}
		}
		return errors.Join(err, tx.EnqueueOnce(ctx, storage.MergeThreadJob{Merge: merge.Merge.ID}))
	})
	for _, run := range merge.Odd() {
		if err == nil && merge.Merge.Planned { // until then, the first few are all odd
			err = b.store.SetUrgency(ctx, run, urgencyOdd)
		}
	}
	return err
}

// ShowMergeThread draws the first card in a merge's line, and queues itself for the next.
func (b *Bot) ShowMergeThread(ctx context.Context, job storage.MergeThreadJob) error {
	name := mergeName(job.Merge) + "/thread"
	return b.store.Exclusively(ctx, name, func() error {
		if err := b.awaitTurn(ctx, job.Merge, name); err != nil {
			return err
		}
		if err := b.store.Begin(ctx, job); err != nil {
			return err
		}
		parent, parentErr := b.store.Post(ctx, mergeName(job.Merge))
		card, err := b.store.NextUnshown(ctx, job.Merge)
		if err := errors.Join(parentErr, err); err != nil || parent.TS == "" || card.Run == 0 {
			return err // the merge's card queues it again
		}
		if err := b.showInThread(ctx, job.Merge, card, place{parent.Channel, parent.TS}); err != nil {
			return err
		}
		return b.store.EnqueueOnce(ctx, job)
	})
}

// awaitTurn keeps the thread of a crowded merge from taking the calls that its card needs.
func (b *Bot) awaitTurn(ctx context.Context, id int64, name string) error {
	merge, crowded, mergeErr := b.merge(ctx, id)
	card, cardErr := b.store.NextUnshown(ctx, id)
	behind, err := b.store.Pending(ctx, storage.MergeCardJob{Merge: id})
	if err := errors.Join(mergeErr, cardErr, err); err != nil || !crowded || card.Run == 0 {
		return err
	}
	young := b.node.Pipeline().Now().Sub(merge.CreatedAt) < planningPatience
	if card.Urgency >= urgencyOrdinary && (merge.Planned && behind || !merge.Planned && young) {
		return storage.RetryAfter(time.Second)
	}
	return b.pace(name, threadGap)
}

func (b *Bot) showInThread(ctx context.Context, merge int64, card storage.Unshown, thread place) error {
	before, err := b.store.Post(ctx, cardName(card.Run))
	if err != nil {
		return err
	}
	err = b.store.Exclusively(ctx, cardName(card.Run), func() error {
		v, err := b.node.Pipeline().View(ctx, card.Run)
		if err != nil || !v.InMerge {
			return err
		}
		return b.showAt(ctx, v, thread, card.Verify)
	})
	if _, paused := errors.AsType[storage.RetryAfter](err); paused {
		return err
	}
	switch {
	case errors.Is(err, errThreadGone):
		return errors.Join(b.store.Enqueue(ctx, storage.MergeCardJob{Merge: merge, Verify: true}), storage.RetryAfter(cardGap))
	case err != nil: // the others go first
		return errors.Join(err, b.store.SetUrgency(ctx, card.Run, urgencyChore))
	case before.Thread != thread.thread: // the merge's card can now link to it
		err = b.store.EnqueueOnce(ctx, storage.MergeCardJob{Merge: merge})
	}
	return errors.Join(err, b.store.NoteShown(ctx, card))
}
