package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/plangate/plangate/policy"
)

// vouchEvery is well within vouchedFor, so that a short outage of Slack costs no approval.
const vouchEvery = time.Minute

// keepVouched asks Slack again about those who approved the runs that have yet to start. A worker cannot ask,
// and its wait in the queue and its recheck may outlast Slack's word at the click.
func (p *Pipeline) keepVouched(ctx context.Context) error {
	states, err := p.Store.OpenStates(ctx)
	for env, state := range states {
		if err == nil && state == policy.Approved {
			err = p.vouchAgain(ctx, env)
		}
	}
	return err
}

func (p *Pipeline) vouchAgain(ctx context.Context, env string) error {
	asked := p.Now()
	run, err := p.Store.OpenRun(ctx, env)
	if err != nil || run == nil || len(run.ActiveDecisions()) == 0 || asked.Sub(run.MembersVerifiedAt) < vouchEvery {
		return err
	}
	left := map[string]string{}
	var unanswered error
	for _, d := range run.ActiveDecisions() {
		err := p.node.chat.VerifyMember(ctx, d.Slack)
		if _, refused := errors.AsType[policy.Refusal](err); refused {
			left[d.Slack] = "they are no longer a full member of the workspace."
		} else if err != nil {
			unanswered = err
		}
	}
	return errors.Join(unanswered, p.changeRun(ctx, run, policy.Approved, func(c *change, current *policy.Run) error {
		if len(left) > 0 {
			return c.Reconsider(current, left)
		}
		if unanswered == nil && len(current.Decisions) == len(run.Decisions) {
			current.MembersVerifiedAt = asked
		}
		return nil
	}))
}
