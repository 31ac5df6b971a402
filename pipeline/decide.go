package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// decider takes people's clicks and commands.
type decider struct {
	db      *envtx.DB
	members *members
	teams   *teams
	checks  *requiredChecks
}

// VerifyMember refuses whoever cannot be shown to be a full member of the workspace.
func (d *decider) VerifyMember(ctx context.Context, requester policy.Requester) error {
	return d.members.verify(ctx, requester)
}

// Submit stores a click, to be decided in its turn. Once it returns, the click survives a crash.
func (d *decider) Submit(ctx context.Context, job storage.ClickJob) error {
	secrets := d.db.InForce().Mask
	job.ID = rand.Text()
	job.Click.Reason = secrets.String(job.Click.Reason)
	for i, answer := range job.Click.Answers {
		job.Click.Answers[i].Login = secrets.String(answer.Login)
	}
	return d.db.Store.Enqueue(ctx, job)
}

// decide carries out a click or refuses it. Either way it is audited, and the person sees an answer.
func (d *decider) decide(ctx context.Context, job storage.ClickJob) error {
	click := job.Click
	subject, err := d.db.Store.Run(ctx, click.Run)
	if errors.Is(err, storage.ErrNotFound) {
		text := fmt.Sprintf("I have no record of run %d, so that did nothing.", click.Run)
		return d.db.Store.Enqueue(ctx, storage.AnswerJob{To: job.Requester, Text: text})
	} else if err != nil {
		return err
	}
	if err := d.teams.refreshNow(ctx, subject.Env); err != nil {
		return err
	}
	refusal := d.members.verify(ctx, job.Requester)
	var unverified map[string]string
	var answered bool
	if refusal == nil && click.Action == policy.Approve && subject.State == policy.Waiting {
		unverified, answered = d.members.unverified(ctx, subject) // for a worker, which cannot ask
		if err := d.checks.refresh(ctx, subject); err != nil {
			cause := d.db.InForce().Mask.String(err.Error())
			refusal = policy.Refusal("Not approved: GitHub cannot be asked about the required checks. Please try again. " + cause)
		}
	}
	return d.db.UpdateOnce(ctx, job.ID, subject.Env, func(tx *envtx.Tx) error {
		run, err := tx.Run(click.Run)
		if err = cmp.Or(err, refusal); err == nil {
			err = tx.Add(tx.Decide(run, click))
		}
		if err == nil && run.State == policy.Approved {
			if answered {
				run.MembersVerifiedAt = tx.Now
			}
			err = tx.Reconsider(run, unverified)
		}
		event := storage.Event{Run: subject.ID, Digest: cmp.Or(run, subject).Digest, Action: click.Action, Slack: click.Slack}
		return tx.Refuse(err, job.Requester, event)
	})
}
