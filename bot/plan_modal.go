package bot

import (
	"context"
	"errors"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// offerPlanModal answers /plangate plan alone. The form names environments, which is not for guests.
func (b *Bot) offerPlanModal(ctx context.Context, trigger string, asker policy.Requester) {
	b.errand(ctx, "open a modal", func(ctx context.Context) error {
		p := b.node.Pipeline()
		if refusal, refused := errors.AsType[policy.Refusal](p.VerifyMember(ctx, asker)); refused {
			return b.Answer(ctx, storage.AnswerJob{To: asker, Text: string(refusal)})
		}
		return b.openModal(ctx, trigger, view.PlanModal(p.Config.Names(), asker), asker, "Please try again, or type /plangate plan ENV.")
	})
}

func (b *Bot) submittedPlan(ctx context.Context, in slack.InteractionCallback) (*slack.ViewSubmissionResponse, error) {
	form, ok := view.ReadPlanModal(in.View, b.node.Pipeline().Config.Names())
	if !ok {
		return nil, errMalformed
	}
	if len(form.Mistakes) > 0 {
		return slack.NewErrorsViewSubmissionResponse(form.Mistakes), nil
	}
	form.Asker.Slack = in.User.ID
	form.Asker.Team = in.User.TeamID
	return nil, b.node.Pipeline().Command(ctx, storage.CommandJob{Command: form.Command, Requester: form.Asker})
}
