package envtx

import (
	"cmp"
	"errors"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Audit adds an event about the environment to the audit record.
func (tx *Tx) Audit(e storage.Event) (id int64, err error) {
	e.At = tx.Now
	e.Env = tx.Env.Name
	return tx.Store.Record(tx.Ctx, e)
}

// Announce audits an event that belongs to no card, and tells the environment's channel.
func (tx *Tx) Announce(e storage.Event) error {
	e.Kind = storage.Announced
	id, err := tx.Audit(e)
	if err != nil || tx.Config == nil {
		return err
	}
	return tx.Enqueue(storage.AnnounceJob{Event: id, Channel: string(tx.Config.Channel)})
}

// Answer tells one person something that nobody else sees.
func (tx *Tx) Answer(to policy.Requester, text string) error {
	return tx.Enqueue(storage.AnswerJob{To: to, Text: text})
}

// Refuse audits a policy.Refusal and answers whoever asked. Any other error is returned as it is.
func (tx *Tx) Refuse(err error, requester policy.Requester, attempt storage.Event) error {
	refusal, ok := errors.AsType[policy.Refusal](err)
	if !ok {
		return err
	}
	if err := tx.AuditRefusal(refusal, requester, attempt); err != nil {
		return err
	}
	return tx.Answer(requester, string(refusal))
}

// AuditRefusal is Refuse without the answer.
func (tx *Tx) AuditRefusal(refusal policy.Refusal, requester policy.Requester, attempt storage.Event) error {
	attempt.Kind = storage.Refused
	attempt.Text = string(refusal)
	if i := slices.IndexFunc(tx.Rules.People, func(p policy.Person) bool { return p.Slack == requester.Slack }); i >= 0 {
		attempt.By = tx.Rules.People[i].Name
	}
	_, err := tx.Audit(attempt)
	return err
}

func (tx *Tx) auditRun(run *policy.Run, e storage.Event) (int64, error) {
	e.Run = run.ID
	e.Commit = run.Commit
	e.Digest = run.Digest
	e.Text = cmp.Or(e.Text, run.Summary())
	if run.Digest != "" {
		e.Shown = run.Shown()
	}
	return tx.Audit(e)
}

func (tx *Tx) auditDecision(run *policy.Run, d policy.Decision) error {
	id, err := tx.auditRun(run, storage.Event{Kind: storage.Decided, Action: d.Action, By: d.By, Slack: d.Slack, Text: d.Reason})
	if err != nil || d.Action != policy.BreakGlass {
		return err
	}
	return tx.Enqueue(storage.AnnounceJob{Event: id, Channel: run.Channel})
}

func (tx *Tx) auditState(run *policy.Run) error {
	reached := *run // it may move again before the commit
	tx.Store.AfterCommit(func() {
		tx.db.Log.Info("run is "+string(reached.State), "env", run.Env, "run", run.ID, "commit", policy.Short(run.Commit))
		tx.db.Metrics.Moved(&reached, tx.Now)
	})
	e := storage.Event{Kind: storage.Moved, State: run.State}
	if run.Result.Failure != nil {
		e.Text = run.Result.Failure.Summary
		if acted := run.Acted.String(); acted != "" {
			e.Text += " Before that, " + acted + "."
		}
	}
	_, err := tx.auditRun(run, e)
	return err
}
