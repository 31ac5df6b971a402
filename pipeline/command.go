package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Command stores a command, to be obeyed in its turn among the clicks.
func (p *Pipeline) Command(ctx context.Context, job storage.CommandJob) error {
	job.ID, job.Command.Reason = rand.Text(), p.mask.String(job.Command.Reason)
	return p.Store.Enqueue(ctx, job)
}

// obey carries out a command or refuses it. Either way it is recorded, and the person gets an answer.
func (p *Pipeline) obey(ctx context.Context, job storage.CommandJob) error {
	command, asker := job.Command, job.Requester
	if p.Config.Environments[command.Env] == nil {
		return p.Store.Enqueue(ctx, storage.AnswerJob{To: asker, Text: command.Env + " is no longer in the configuration."})
	}
	unvouched := p.VerifyMember(ctx, asker)
	return p.changeOnce(ctx, job.ID, command.Env, func(c *change) error {
		event := storage.Event{Action: command.Action, Slack: asker.Slack}
		last, err := c.last()
		if err != nil {
			return err
		}
		report, err := c.tx.Report(ctx, command.Report)
		if err != nil {
			return err
		}
		if unvouched != nil {
			return c.refuse(unvouched, asker, event)
		}
		person, next, err := c.RunCommand(command, asker, last, report)
		if err := c.follow(next, err); err != nil {
			return c.refuse(err, asker, event)
		}
		event.By = person.Name
		return c.obeyed(command, asker, event)
	})
}

// obeyed tells the channel of what concerns everyone, and the asker in any case.
func (c *change) obeyed(command policy.Command, asker policy.Requester, event storage.Event) (err error) {
	var answer string
	switch command.Action {
	case policy.AskFreeze:
		event.Text = fmt.Sprintf("%s. Nothing more is applied; an apply in progress goes on unless it is cancelled.", c.Env.Freeze)
		answer = command.Env + " is frozen."
	case policy.AskUnfreeze:
		event.Text, answer = event.By+" ended the freeze.", command.Env+" is unfrozen."
		if freeze, frozen := c.Freeze(); frozen {
			answer = "The manual freeze has ended, but a window is in force. " + freeze.String()
		}
	case policy.AskClear:
		event.Text = event.By + " looked at the state, and cleared the interrupted apply. The next run covers both tools."
		answer = fmt.Sprintf("%s is cleared. If it has no open run, /plangate plan %[1]s starts one.", command.Env)
	case policy.AskDrift:
		answer = fmt.Sprintf("Checking %s for drift. I will tell you how it goes.", command.Env)
	default:
		answer = fmt.Sprintf("Planning %s. Its card is on the way.", command.Env)
	}
	if event.Text != "" {
		err = c.announce(event)
	} else {
		event.Kind = storage.Decided
		_, err = c.record(event)
	}
	if err != nil {
		return err
	}
	return c.answer(asker, answer)
}
