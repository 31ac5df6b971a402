package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Slack takes about 50 edits a minute. A crowded merge leaves some to others: its card has 20, and its thread 24.
const (
	crowd     = 10 // environments
	cardGap   = 3 * time.Second
	threadGap = 2500 * time.Millisecond
)

func mergeName(id int64) string { return fmt.Sprintf("merge/%d", id) }

// ShowMerge brings a merge's card up to date. One edit answers for any number of changes.
func (b *Bot) ShowMerge(ctx context.Context, job storage.MergeCardJob) error {
	name := mergeName(job.Merge)
	return b.store.Exclusively(ctx, name, func() error {
		merge, crowded, err := b.merge(ctx, job.Merge)
		if err != nil {
			return err
		}
		gap := time.Second / 2
		if crowded && merge.Planned {
			gap = cardGap
		} else if crowded { // only a count is moving
			gap = min(max(b.node.Pipeline().Now().Sub(merge.CreatedAt)/2, cardGap), time.Minute)
		}
		if err := b.pace(name, gap); err != nil {
			return err
		}
		if err := b.store.Begin(ctx, storage.MergeCardJob{Merge: job.Merge}); err != nil {
			return err
		}
		err = b.showMerge(ctx, job.Merge, job.Verify)
		if errors.Is(err, errThreadGone) {
			return b.showMerge(ctx, job.Merge, true)
		}
		return err
	})
}

func (b *Bot) merge(ctx context.Context, id int64) (merge *policy.Merge, crowded bool, err error) {
	merge, err = b.store.Merge(ctx, id)
	if err != nil {
		return nil, false, err
	}
	names, err := b.store.MergeEnvironments(ctx, id)
	return merge, len(names) > crowd, err
}

// pace puts a job off until the gap has passed since the last of that name. It comes back soon, as the gap may shrink.
func (b *Bot) pace(name string, gap time.Duration) error {
	if last, ok := b.paced.Load(name); ok {
		if wait := gap - time.Since(last.(time.Time)); wait > 0 {
			return storage.RetryAfter(min(wait, time.Second))
		}
	}
	b.paced.Store(name, time.Now())
	return nil
}

func (b *Bot) showMerge(ctx context.Context, id int64, verify bool) error {
	v, err := b.node.Pipeline().MergeView(ctx, id)
	if err != nil || len(v.Members) == 0 {
		return err
	}
	merge := view.SortMerge(v)
	if len(merge.Listing.Runs) > 0 {
		if err := b.store.SaveListing(ctx, merge.Listing); err != nil {
			return err
		}
	}
	runs := v.Merge.Failures
	live := false
	for _, member := range v.Members {
		runs = append(runs, member.Run.ID)
		live = live || member.Run.State.Open()
	}
	links, err := b.ownLinks(ctx, runs)
	if err != nil {
		return err
	}
	m := merge.Card(links)
	m.Resend = verify
	return b.deliver(ctx, delivery{
		name: mergeName(id), what: fmt.Sprintf("The card of merge %d", id), env: v.Members[0].Run.Env, channel: v.Channel, message: m,
		live: live, newest: true,
		then: func(post storage.Post, created bool) error {
			return errors.Join(b.showCall(ctx, merge, post, created), b.lineUp(ctx, merge, created))
		},
	})
}

func (b *Bot) showCall(ctx context.Context, merge view.Merge, post storage.Post, created bool) error {
	prefix := mergeName(merge.Merge.ID) + "/" + post.TS + "/"
	for _, e := range merge.Call() {
		var err error
		if created && e.Title == "" && merge.Mentions() { // the card itself has notified them
			err = b.store.SavePost(ctx, prefix+e.Name, post)
		} else {
			err = b.showEntry(ctx, merge.Members[0].Run.ID, prefix+e.Name, place{post.Channel, post.TS}, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
