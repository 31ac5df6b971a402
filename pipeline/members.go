package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

const (
	// verifiedFor is how long Slack's last word on a member stands, when Slack is down or this node is a worker.
	verifiedFor = 15 * time.Minute
	// verifyEvery is well within that, so that a short outage of Slack costs no approval.
	verifyEvery = time.Minute

	hasLeft = "they are no longer a full member of the workspace."
)

// members asks Slack whether those who decide still belong to the workspace.
type members struct {
	db   *envtx.DB
	chat Chat // nil on a worker
}

// verify refuses whoever cannot be shown to be a full member.
func (m *members) verify(ctx context.Context, requester policy.Requester) error {
	if !m.chat.IsOurTeam(requester.Team) {
		return policy.Refusal("Only members of this Slack workspace can act on a run, and you come from another one.")
	}
	err := m.chat.VerifyMember(ctx, requester.Slack)
	if _, refused := errors.AsType[policy.Refusal](err); err == nil || refused {
		return err
	}
	cause := m.db.InForce().Mask.String(err.Error())
	return policy.Refusal(fmt.Sprintf("Slack could not confirm who you are, so nothing was done. Please try again. (%s)", cause))
}

// unverified returns, by Slack id, why someone whose decision on the run counts can no longer be relied on,
// and whether Slack answered for them all.
func (m *members) unverified(ctx context.Context, run *policy.Run) (why map[string]string, answered bool) {
	decidedAt := map[string]time.Time{}
	for _, d := range run.ActiveDecisions() {
		decidedAt[d.Slack] = d.At
	}
	why = map[string]string{}
	answered = true
	for user, at := range decidedAt {
		err := errors.ErrUnsupported
		if m.chat != nil {
			err = m.chat.VerifyMember(ctx, user)
		}
		if _, refused := errors.AsType[policy.Refusal](err); refused {
			why[user] = hasLeft
		} else if err != nil {
			answered = false
			if now := m.db.Now(); min(now.Sub(at), now.Sub(run.MembersVerifiedAt)) > verifiedFor {
				why[user] = "Slack has not confirmed in the last 15 minutes that they are still a member."
			}
		}
	}
	return why, answered
}

// awaitConfirmation delays a run whose chosen time has come until Slack has been asked about its approvers.
// Their clicks are long past, and a worker has only the word of keepVerified.
func (m *members) awaitConfirmation(ctx context.Context, run *policy.Run) error {
	due := run.ReleasedFor()
	if due.IsZero() || m.db.Now().Sub(due) >= policy.Lateness {
		return nil
	}
	if why, answered := m.unverified(ctx, run); !answered && len(why) > 0 {
		return outcome.Soon("Waiting for Slack to confirm that its approvers are still members.")
	}
	return nil
}

// keepVerified asks again about those who approved the runs that have yet to start. A worker cannot ask,
// and its wait in the queue and its recheck may outlast Slack's word at the click.
func (m *members) keepVerified(ctx context.Context) error {
	approved, err := m.db.Store.OpenIn(ctx, policy.Approved)
	for _, env := range approved {
		if err == nil {
			err = m.verifyAgain(ctx, env)
		}
	}
	return err
}

func (m *members) verifyAgain(ctx context.Context, env string) error {
	asked := m.db.Now()
	run, err := m.db.Store.OpenRun(ctx, env)
	if err != nil || run == nil || len(run.ActiveDecisions()) == 0 || asked.Sub(run.MembersVerifiedAt) < verifyEvery {
		return err
	}
	left, answered := m.unverified(ctx, run)
	maps.DeleteFunc(left, func(_, why string) bool { return why != hasLeft }) // Slack may be back before the apply
	return m.db.UpdateRun(ctx, run, policy.Approved, func(tx *envtx.Tx, current *policy.Run) error {
		if len(left) > 0 {
			return tx.Reconsider(current, left)
		}
		if answered && len(current.Decisions) == len(run.Decisions) {
			current.MembersVerifiedAt = asked
		}
		return nil
	})
}
