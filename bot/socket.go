package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/plangate/plangate/internal/metrics"
)

func appTokenRefused(err error) error {
	return fmt.Errorf("PLANGATE_SLACK_APP_TOKEN was refused: it needs connections:write, and the app needs Socket Mode on (%w)", err)
}

// checkAppToken is needed because the socket's client retries a wrong scope for ever.
func (b *Bot) checkAppToken(ctx context.Context) error {
	err := b.call(ctx, "apps.connections.open", callTimeout, func(ctx context.Context) error {
		_, _, err := b.client.StartSocketModeContext(ctx)
		return err
	})
	if permanent(err) {
		return appTokenRefused(err)
	}
	return nil
}

// longestBackoff is where we start the client afresh. Left alone it backs off to five minutes of dead buttons.
const longestBackoff = 15 * time.Second

// Listen takes clicks over Socket Mode until ctx ends. It reconnects by itself, and fails only on a bad token.
func (b *Bot) Listen(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := b.listenUntilStalled(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bot) listenUntilStalled(ctx context.Context) error {
	socket := socketmode.New(b.client)
	var handlers sync.WaitGroup
	defer b.connection.connected.Store(false)
	defer handlers.Wait()
	listening, stop := context.WithCancel(ctx)
	defer stop()
	handlers.Go(func() {
		for {
			select {
			case <-listening.Done():
				return
			case event := <-socket.Events:
				failure, failed := event.Data.(*slack.ConnectionErrorEvent)
				if failed && failure.Backoff > longestBackoff && !rateLimited(failure) {
					time.AfterFunc(longestBackoff, stop)
				}
				b.connection.follow(event.Type)
				handlers.Go(func() { b.received(listening, socket, event) })
			}
		}
	})
	if err := socket.RunContext(listening); listening.Err() == nil {
		return appTokenRefused(err)
	}
	return nil
}

func rateLimited(failure *slack.ConnectionErrorEvent) bool {
	_, limited := pauseAsked(failure.ErrorObj)
	return limited
}

func (b *Bot) received(ctx context.Context, socket *socketmode.Client, event socketmode.Event) {
	var reply any
	var err error
	switch data := event.Data.(type) {
	case slack.InteractionCallback:
		var response *slack.ViewSubmissionResponse
		response, err = b.interact(ctx, data)
		if response != nil {
			reply = response
		}
	case slack.SlashCommand:
		err = b.command(ctx, data)
	case slackevents.EventsAPIEvent:
		b.event(ctx, data)
	case *socketmode.ErrorBadMessage:
		event.Request = &socketmode.Request{}
		b.log.Warn("cannot read what Slack sent", "error", data.Cause)
		err = json.Unmarshal(data.Message, event.Request)
	case *slack.ConnectionErrorEvent:
		b.metrics.CallFailed(metrics.Slack, metrics.Failed)
		b.log.Warn("cannot connect to Slack", "error", data.ErrorObj)
	case *socketmode.ConnectedEvent:
		b.log.Info("connected to Slack")
	}
	if err == nil && event.Request != nil && event.Request.EnvelopeID != "" {
		err = socket.AckCtx(ctx, event.Request.EnvelopeID, reply)
	}
	if err != nil && ctx.Err() == nil {
		b.log.Error("cannot take what Slack sent", "error", err)
	}
}
