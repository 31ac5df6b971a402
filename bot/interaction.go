package bot

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// ackTimeout leaves a margin within the three seconds that Slack gives.
const ackTimeout = 2500 * time.Millisecond

var errMalformed = errors.New("that is not a payload that Slack sends for this app")

// interact is the one handler behind both transports. It stores the click and returns what to acknowledge with;
// all that is slow comes after. A click that could not be stored is not acknowledged, so Slack shows an error.
func (b *Bot) interact(ctx context.Context, in slack.InteractionCallback) (*slack.ViewSubmissionResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	switch {
	case in.User.ID == "":
		return nil, errMalformed
	case in.Type == slack.InteractionTypeBlockActions && len(in.ActionCallback.BlockActions) > 0:
		return nil, b.pressed(ctx, in, in.ActionCallback.BlockActions[0])
	case in.Type == slack.InteractionTypeViewSubmission && in.View.CallbackID == view.DecisionModal:
		return b.submitted(ctx, in)
	case in.Type == slack.InteractionTypeViewSubmission && in.View.CallbackID == view.PlanModalID:
		return b.submittedPlan(ctx, in)
	default:
		return nil, nil
	}
}

func (b *Bot) pressed(ctx context.Context, in slack.InteractionCallback, action *slack.BlockAction) error {
	asker := policy.Requester{Slack: in.User.ID, Team: in.User.TeamID, Channel: cmp.Or(in.Container.ChannelID, in.Channel.ID)}
	if command, ok := view.ReadCommandButton(action.ActionID, action.Value); ok {
		return b.node.Pipeline().Command(ctx, storage.CommandJob{Command: command, Requester: asker})
	}
	if action.ActionID == string(policy.ApproveAll) {
		return b.node.Pipeline().SubmitAll(ctx, storage.ApproveAllJob{Listing: action.Value, Requester: asker})
	}
	click, ok := view.ReadButton(action.ActionID, action.Value)
	if !ok {
		return b.store.Enqueue(ctx, storage.AnswerJob{To: asker, Text: "I don't know that button, so it did nothing."})
	}
	click.Slack = asker.Slack
	hasModal := click.Action.NeedsReason() || click.Action.ForLater() || click.Action == policy.Identify
	if hasModal && b.IsOurTeam(asker.Team) && b.offerModal(ctx, click, in.TriggerID, asker) {
		return nil
	}
	return b.node.Pipeline().Submit(ctx, storage.ClickJob{Click: click, Requester: asker})
}

// offerModal asks for a reason, unless the gate would refuse anyway. The submission is judged afresh.
func (b *Bot) offerModal(ctx context.Context, click policy.Click, trigger string, asker policy.Requester) bool {
	v, err := b.node.Pipeline().View(ctx, click.Run)
	if err != nil {
		return false
	}
	if _, err := v.Gate.Permit(v.Run, click); err != nil {
		return false
	}
	b.errand(ctx, "open a modal", func(ctx context.Context) error {
		return b.openModal(ctx, trigger, view.Modal(v, click, asker.Channel), asker, "Please press the button again.")
	})
	return true
}

func (b *Bot) submitted(ctx context.Context, in slack.InteractionCallback) (*slack.ViewSubmissionResponse, error) {
	p, mistakes, ok := view.ReadModal(in.View)
	if !ok {
		return nil, errMalformed
	}
	if action := p.Click.Action; action == policy.Identify || action == policy.ApproveLater {
		v, err := b.node.Pipeline().View(ctx, p.Click.Run)
		if err != nil {
			return nil, err
		}
		if action == policy.Identify {
			p.Click.Answers, mistakes = view.ReadAnswers(v.Gate, in.View.State)
		} else {
			p.Click.ApplyAt, mistakes = view.ReadTime(v, in.View.State)
		}
	}
	if len(mistakes) > 0 {
		return slack.NewErrorsViewSubmissionResponse(mistakes), nil
	}
	p.Click.Slack = in.User.ID
	asker := policy.Requester{Slack: in.User.ID, Team: in.User.TeamID, Channel: p.Channel}
	return nil, b.node.Pipeline().Submit(ctx, storage.ClickJob{Click: p.Click, Requester: asker})
}
