package bot

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/slack-go/slack"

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
		channel: b.channelOf(event.Env, job.Channel), message: announcement(event, links),
	})
}

func announcement(e *storage.Event, links cardLinks) message {
	if e.Action != policy.BreakGlass {
		return say(e.Env+" · notice", func(p *page) { p.line(bold(e.Env+" · "), styled(e.Text, threadQuote, nil)) })
	}
	return say(e.Env+" · glass broken by "+e.By, func(p *page) {
		p.line(everyoneHere(), bold(fmt.Sprintf(" 🚨 %s broke the glass on %s, for ", e.By, e.Env)), links.to(e.Run))
		p.line(plain("Reason: "), styled(e.Text, threadQuote, nil))
		p.line(plain(setAside))
	})
}

// Answer tells one person something that nobody else sees.
func (b *Bot) Answer(ctx context.Context, job storage.AnswerJob) error {
	return b.whisper(ctx, job.To, say("plangate has answered you", func(p *page) { p.line(styled(job.Text, threadQuote, nil)) }))
}

// whisper prefers a command's own address, since the bot may not be in the channel where it was typed.
// That address lasts half an hour, which a drift check may outlive.
func (b *Bot) whisper(ctx context.Context, to policy.Requester, m message) error {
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
	err := b.call(ctx, "chat.postEphemeral", callTimeout, func(ctx context.Context) error {
		_, err := b.client.PostEphemeralContext(ctx, to.Channel, to.Slack, m.options()...)
		return err
	})
	if permanent(err) {
		b.log.Warn("cannot answer someone", "user", to.Slack, "error", err)
		return nil
	}
	return err
}
