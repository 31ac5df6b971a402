package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Submit stores a click, to be decided in its turn. Once it returns, the click survives a crash.
func (p *Pipeline) Submit(ctx context.Context, job storage.ClickJob) error {
	job.ID, job.Click.Reason = rand.Text(), p.mask.String(job.Click.Reason)
	for i, answer := range job.Click.Answers {
		job.Click.Answers[i].Login = p.mask.String(answer.Login)
	}
	return p.Store.Enqueue(ctx, job)
}

// decide carries out a click or refuses it. Either way it is recorded, and the person sees an answer.
func (p *Pipeline) decide(ctx context.Context, job storage.ClickJob) error {
	click := job.Click
	subject, err := p.Store.Run(ctx, click.Run)
	if errors.Is(err, storage.ErrNotFound) {
		text := fmt.Sprintf("I have no record of run %d, so that did nothing.", click.Run)
		return p.Store.Enqueue(ctx, storage.AnswerJob{To: job.Requester, Text: text})
	} else if err != nil {
		return err
	}
	unjudged := p.VerifyMember(ctx, job.Requester)
	var doubts map[string]string
	var vouched bool
	if unjudged == nil && click.Action == policy.Approve && subject.State == policy.Waiting {
		doubts, vouched = p.doubts(ctx, subject) // for a worker, which cannot ask
		if err := p.refreshChecks(ctx, subject); err != nil {
			unjudged = policy.Refusal("Not approved: GitHub cannot be asked about the required checks. Please try again. " + p.mask.String(err.Error()))
		}
	}
	return p.changeOnce(ctx, job.ID, subject.Env, func(c *change) error {
		run, err := c.load(click.Run)
		if err != nil {
			return err
		}
		if err = unjudged; err == nil {
			err = c.follow(c.Decide(run, click))
		}
		if err == nil && run.State == policy.Approved {
			if vouched {
				run.MembersVerifiedAt = c.Now
			}
			err = c.Reconsider(run, doubts)
		}
		return c.refuse(err, job.Requester, storage.Event{Run: run.ID, Digest: run.Digest, Action: click.Action, Slack: click.Slack})
	})
}

// refuse records a refusal and answers whoever asked. Any other error is returned as it is.
func (c *change) refuse(err error, asker policy.Requester, attempt storage.Event) error {
	refusal, ok := errors.AsType[policy.Refusal](err)
	if !ok {
		return err
	}
	attempt.Kind, attempt.Text = storage.Refused, string(refusal)
	if i := slices.IndexFunc(c.Rules.People, func(p policy.Person) bool { return p.Slack == asker.Slack }); i >= 0 {
		attempt.By = c.Rules.People[i].Name
	}
	if _, err := c.record(attempt); err != nil {
		return err
	}
	return c.answer(asker, attempt.Text)
}

// VerifyMember refuses whoever cannot be shown to be a full member of the workspace (G5).
func (p *Pipeline) VerifyMember(ctx context.Context, asker policy.Requester) error {
	if !p.node.chat.IsOurTeam(asker.Team) {
		return policy.Refusal("Only members of this Slack workspace can act on a run, and you come from another one.")
	}
	err := p.node.chat.VerifyMember(ctx, asker.Slack)
	if _, refused := errors.AsType[policy.Refusal](err); err == nil || refused {
		return err
	}
	return policy.Refusal(fmt.Sprintf("Slack could not confirm who you are, so nothing was done. Please try again. (%s)", p.mask.String(err.Error())))
}
