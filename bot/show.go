package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	uploadTimeout = 90 * time.Second
	uploadLimit   = 32 << 20
)

// Show brings a run's card and thread up to date. It draws from the run as it is now,
// so its jobs may repeat, come late or change places.
func (b *Bot) Show(ctx context.Context, job storage.ShowJob) error {
	return b.store.Exclusively(ctx, cardName(job.Run), func() error {
		err := b.show(ctx, job.Run, job.Verify)
		if errors.Is(err, errThreadGone) { // the card was deleted, and had no edit due that would have shown it
			return b.show(ctx, job.Run, true)
		}
		return err
	})
}

func (b *Bot) show(ctx context.Context, id int64, verify bool) error {
	v, err := b.node.Pipeline().View(ctx, id)
	if err != nil {
		return err
	}
	if v.InMerge {
		return b.putInLine(ctx, v, verify)
	}
	return b.showAt(ctx, v, place{channel: b.channelOf(v.Run.Env, v.Run.Channel)}, verify)
}

func (b *Bot) showAt(ctx context.Context, v pipeline.View, where place, verify bool) error {
	id := v.Run.ID
	name := cardName(id)
	posted, err := b.store.Post(ctx, name)
	if err != nil || posted.Hash == "" && !worthACard(v.Run) {
		return err
	}
	var awaited []int64
	for _, f := range v.Verdict.Findings {
		if f.Run != 0 {
			awaited = append(awaited, f.Run)
		}
	}
	links, err := b.links(ctx, awaited)
	if err != nil {
		return err
	}
	report, err := b.store.Post(ctx, reportName(v.Run.DriftReport))
	if err != nil {
		return err
	}
	m := view.Card(v, links, b.address(report))
	m.Resend = verify
	return b.deliver(ctx, delivery{
		name: name, what: fmt.Sprintf("The card of run %d", id), env: v.Run.Env, channel: where.channel, thread: where.thread, message: m,
		live: v.Run.State.Open() || v.InMerge, newest: v.Gate.Env.LastRun == id,
		then: func(post storage.Post, created bool) error { return b.showThread(ctx, v, post, created) },
	})
}

func (b *Bot) showThread(ctx context.Context, v pipeline.View, post storage.Post, created bool) error {
	if created {
		if err := b.node.Pipeline().Posted(ctx, v.Run.Env); err != nil {
			return err
		}
	}
	// Named after the card, so that a card posted anew gets its thread again.
	prefix := cardName(v.Run.ID) + "/" + post.TS + "/"
	under := place{channel: post.Channel, thread: cmp.Or(post.Thread, post.TS)} // threads do not nest
	if created && view.Mentions(v) {                                            // the card itself has notified them
		for _, name := range view.CallNames(v) {
			if err := b.store.SavePost(ctx, prefix+name, post); err != nil {
				return err
			}
		}
	}
	var errs []error
	for _, e := range view.Thread(v) {
		err := b.showEntry(ctx, v.Run.ID, prefix+e.Name, under, e)
		errs = append(errs, err)
		if err != nil && e.Title == "" {
			break // messages keep their order; only a file may come late
		}
	}
	return errors.Join(errs...)
}

func cardName(run int64) string { return fmt.Sprintf("run/%d", run) }

// worthACard holds back a card that has nothing to say yet, or that nobody would ever need.
func worthACard(run *policy.Run) bool {
	if len(run.Acted.All()) > 0 {
		return true
	}
	return run.State != policy.Superseded && (run.State != policy.Planning || run.Traced || run.Delay != "")
}

func (b *Bot) showEntry(ctx context.Context, run int64, name string, where place, e view.Entry) error {
	if e.Once || e.Title != "" {
		if posted, err := b.store.Post(ctx, name); err != nil || posted.TS != "" {
			return err
		}
	}
	if e.Title != "" {
		err := b.upload(ctx, run, where, e)
		if err == nil {
			return b.store.SavePost(context.WithoutCancel(ctx), name, storage.Post{Channel: where.channel, TS: where.thread})
		} else if !permanent(err) {
			return err
		}
		e.Message = view.UploadFailed(e.Title, run, err)
	}
	_, _, err := b.put(ctx, name, where, e.Message)
	return err
}

// upload streams a file, or the end of one that is very long.
func (b *Bot) upload(ctx context.Context, run int64, where place, e view.Entry) error {
	ctx = context.WithoutCancel(ctx) // or a shutdown would leave half a file
	read := func(use func(io.Reader) error) error {
		if e.Sealed == "" {
			return use(strings.NewReader(e.Text))
		}
		_, err := b.store.Unseal(ctx, run, e.Sealed, use)
		return err
	}
	var size int64
	err := read(func(r io.Reader) (err error) {
		size, err = io.Copy(io.Discard, r)
		return err
	})
	if err != nil || size == 0 {
		return err
	}
	skipped := max(size-uploadLimit, 0)
	if skipped > 0 {
		e.Title += fmt.Sprintf(" (its end; plangate logs %d has it all)", run)
	}
	return read(func(r io.Reader) error {
		if _, err := io.CopyN(io.Discard, r, skipped); err != nil {
			return err
		}
		return b.call(ctx, "files.upload", uploadTimeout, func(ctx context.Context) error {
			_, err := b.client.UploadFileContext(ctx, slack.UploadFileParameters{
				Reader: r, FileSize: int(size - skipped), Filename: fmt.Sprintf("run-%d-%s", run, e.Name), Title: e.Title,
				Channel: where.channel, ThreadTimestamp: where.thread,
			})
			return err
		})
	})
}
