package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// SubmitAll stores a press of Approve all, to be decided in its turn. Once it returns, the press survives a crash.
func (d *decider) SubmitAll(ctx context.Context, job storage.ApproveAllJob) error {
	job.ID = rand.Text()
	return d.db.Store.Enqueue(ctx, job)
}

// approveAll makes one decision for each run of the listing, and tells the person which it left out.
func (d *decider) approveAll(ctx context.Context, job storage.ApproveAllJob) error {
	listing, err := d.db.Store.Listing(ctx, job.Listing)
	if err != nil {
		return err
	}
	if listing == nil || len(listing.Runs) == 0 {
		return d.db.Store.Enqueue(ctx, storage.AnswerJob{To: job.Requester, Text: "I have no record of what that card listed, so that did nothing."})
	}
	if refusal := d.members.verify(ctx, job.Requester); refusal != nil {
		return d.db.UpdateOnce(ctx, job.ID, listing.Runs[0].Env, func(tx *envtx.Tx) error {
			return tx.Refuse(refusal, job.Requester, storage.Event{Action: policy.ApproveAll, Slack: job.Requester.Slack})
		})
	}
	var envs []string
	for _, listed := range listing.Runs {
		envs = append(envs, listed.Env)
	}
	if err := d.teams.refreshNow(ctx, envs...); err != nil {
		return err
	}
	press := &press{job: job, listing: listing, leftOut: slices.Clone(listing.LeftOut)}
	err = envtx.InBatches(ctx, d.db, listing.Runs, func(b envtx.Batch, listed policy.Listed) error {
		return b.Update(listed.Env, func(tx *envtx.Tx) error { return press.decide(tx, listed) })
	})
	if err != nil {
		return err
	}
	return d.db.Batch(ctx, press.report)
}

// press is an Approve all that is being decided.
type press struct {
	job      storage.ApproveAllJob
	listing  *policy.Listing
	approved policy.Press
	leftOut  []policy.LeftOut
}

// decide counts once for each run, however often the job is tried.
func (p *press) decide(tx *envtx.Tx, listed policy.Listed) error {
	click := p.listing.Click(listed, p.job.Requester.Slack)
	run, err := tx.Run(listed.Run)
	if err != nil {
		return err
	}
	first, err := tx.Store.FirstTime(tx.Ctx, fmt.Sprint(p.job.ID, "/", run.ID))
	if err != nil {
		return err
	}
	if first {
		err = tx.DecideWithAll(run, click)
	}
	if refusal, refused := errors.AsType[policy.Refusal](err); refused {
		p.leftOut = append(p.leftOut, policy.LeftOut{Env: run.Env, Why: string(refusal)})
		event := storage.Event{Run: run.ID, Digest: run.Digest, Action: policy.ApproveAll, Slack: click.Slack}
		return tx.AuditRefusal(refusal, p.job.Requester, event)
	}
	fromThisClick := func(d policy.Decision) bool { return d.Slack == click.Slack && d.Wave == click.Wave }
	if i := slices.IndexFunc(run.Decisions, fromThisClick); i >= 0 {
		p.approved.By = cmp.Or(p.approved.By, run.Decisions[i].By)
		p.approved.Runs++
	} else {
		p.leftOut = append(p.leftOut, policy.LeftOut{Env: run.Env, Why: "It was refused before plangate was restarted. Press again to see why."})
	}
	return err
}

func (p *press) report(b envtx.Batch) error {
	if first, err := b.Store.FirstTime(b.Ctx, p.job.ID); err != nil || !first {
		return err
	}
	answer := storage.AnswerJob{To: p.job.Requester, Text: p.approved.Report(p.leftOut)}
	if err := b.Enqueue(answer); err != nil || p.approved.Runs == 0 {
		return err
	}
	merge, err := b.Store.Merge(b.Ctx, p.listing.Merge)
	if err != nil {
		return err
	}
	merge.Presses = append(merge.Presses, p.approved)
	if err := b.Store.SaveMerge(b.Ctx, merge); err != nil {
		return err
	}
	return b.Store.EnqueueOnce(b.Ctx, storage.MergeJob{Merge: merge.ID})
}
