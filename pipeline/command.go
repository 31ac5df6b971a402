package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Command stores a command, to be run in its turn among the clicks.
func (d *decider) Command(ctx context.Context, job storage.CommandJob) error {
	if spellsSecret(job.Command.Request, d.db.InForce().Mask) {
		return d.db.Store.Enqueue(ctx, storage.AnswerJob{To: job.Requester, Text: "That holds a secret, which would be shown on the card, so I did nothing."})
	}
	job.ID = rand.Text()
	job.Command.Reason = d.db.InForce().Mask.String(job.Command.Reason)
	return d.db.Store.Enqueue(ctx, job)
}

// runCommand carries out a command or refuses it. Either way it is audited, and the person gets an answer.
func (d *decider) runCommand(ctx context.Context, job storage.CommandJob) error {
	command := job.Command
	env := d.db.InForce().Env(command.Env)
	if env == nil {
		return d.db.Store.Enqueue(ctx, storage.AnswerJob{To: job.Requester, Text: command.Env + " is no longer in the configuration."})
	}
	if err := d.teams.refreshNow(ctx, command.Env); err != nil {
		return err
	}
	refusal := d.members.verify(ctx, job.Requester)
	unfit := command.Fits(env.Tools())
	return d.db.UpdateOnce(ctx, job.ID, command.Env, func(tx *envtx.Tx) error {
		event := storage.Event{Kind: storage.Decided, Action: command.Action, Slack: job.Requester.Slack}
		past, err := recall(tx, command)
		if err := cmp.Or(err, refusal, unfit); err != nil {
			return tx.Refuse(err, job.Requester, event)
		}
		person, next, err := tx.RunCommand(command, job.Requester, past)
		if err := tx.Add(next, err); err != nil {
			return tx.Refuse(err, job.Requester, event)
		}
		event.By = person.Name
		var answer string
		event.Text, answer = describeCommand(tx.Gate, command.Action, person)
		if next != nil {
			answer = describeRequest(next)
		}
		if event.Text != "" {
			err = tx.Announce(event)
		} else {
			if next != nil {
				event.Text = next.Request.String()
			}
			_, err = tx.Audit(event)
		}
		if err != nil {
			return err
		}
		return tx.Answer(job.Requester, answer)
	})
}

// describeCommand says what to tell the channel, if it concerns everyone, and what to tell whoever asked.
func describeCommand(gate policy.Gate, action policy.Action, by policy.Person) (announcement, answer string) {
	env := gate.Env.Name
	switch action {
	case policy.AskFreeze:
		return fmt.Sprintf("%s. Nothing more is applied; an apply in progress goes on unless it is cancelled.", gate.Env.Freeze), env + " is frozen."
	case policy.AskUnfreeze:
		answer = env + " is unfrozen."
		if freeze, frozen := gate.Freeze(); frozen {
			answer = "The manual freeze has ended, but a window is in force. " + freeze.String()
		}
		return by.Name + " ended the freeze.", answer
	case policy.AskClear:
		return by.Name + " looked at the state, and cleared the interrupted apply. The next run covers both tools.",
			fmt.Sprintf("%s is cleared. If it has no open run, /plangate plan %[1]s starts one.", env)
	case policy.AskDrift:
		return "", fmt.Sprintf("Checking %s for drift. I will tell you how it goes.", env)
	default:
		return "", ""
	}
}
