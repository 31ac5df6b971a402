package bot

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Announce posts an event that belongs to no card, or that must not stay in a thread.
func (b *Bot) Announce(ctx context.Context, job storage.AnnounceJob) error {
	event, err := b.store.Event(ctx, job.Event)
	if err != nil {
		return err
	}
	links, err := b.links(ctx, []int64{event.Run})
	if err != nil {
		return err
	}
	return b.deliver(ctx, delivery{
		name: fmt.Sprintf("event/%d", event.ID), what: "An announcement", env: event.Env,
		channel: b.channelOf(event.Env, job.Channel), message: view.Announcement(event, links),
	})
}

// Answer tells one person something that nobody else sees.
func (b *Bot) Answer(ctx context.Context, job storage.AnswerJob) error {
	return b.whisper(ctx, job.To, view.Answer(job.Text))
}

// whisper prefers a command's own address, since the bot may not be in the channel where it was typed.
// That address lasts half an hour, which a drift check may outlive.
func (b *Bot) whisper(ctx context.Context, to policy.Requester, m view.Message) error {
	ctx = context.WithoutCancel(ctx)
	if to.ReplyTo != "" {
		replying, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err := slack.PostWebhookContext(replying, to.ReplyTo, &slack.WebhookMessage{
			ResponseType: slack.ResponseTypeEphemeral, Text: m.Text, Blocks: &slack.Blocks{BlockSet: m.Blocks},
		})
		if err == nil {
			return nil
		}
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err // the address lets anyone post
		}
		b.log.Warn("cannot reply to a command", "error", err)
	}
	err := shortening(m, func(m view.Message) error {
		return b.call(ctx, "chat.postEphemeral", callTimeout, func(ctx context.Context) error {
			_, err := b.client.PostEphemeralContext(ctx, to.Channel, to.Slack, optionsOf(m)...)
			return err
		})
	})
	if permanent(err) {
		b.log.Warn("cannot answer someone", "user", to.Slack, "error", err)
		return nil
	}
	return err
}
