package bot

import (
	"context"
	"errors"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
	"github.com/slack-go/slack"
)

// openModal tells whoever asked what to do if Slack does not show it.
func (b *Bot) openModal(ctx context.Context, trigger string, modal slack.ModalViewRequest, asker policy.Requester, advice string) error {
	err := b.call(ctx, "views.open", ackTimeout, func(ctx context.Context) error {
		_, err := b.client.OpenViewContext(ctx, trigger, modal)
		return err
	})
	if err == nil {
		return nil
	}
	return errors.Join(err, b.store.Enqueue(ctx, storage.AnswerJob{To: asker, Text: "Slack did not open the form. " + advice}))
}
