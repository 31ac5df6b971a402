package bot

import (
	"context"
	"errors"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// event is the one handler of the Events API behind both transports. Drawing the tab twice does no harm.
func (b *Bot) event(ctx context.Context, e slackevents.EventsAPIEvent) {
	opened, ok := e.InnerEvent.Data.(*slackevents.AppHomeOpenedEvent)
	if !ok || opened.Tab != "home" {
		return
	}
	b.errand(ctx, "draw the Home tab", func(ctx context.Context) error {
		statuses, links, err := b.statuses(ctx)
		if err != nil {
			return err
		}
		tab := view.Home(opened.User, statuses, links)
		err = b.node.Pipeline().VerifyMember(ctx, policy.Requester{Slack: opened.User, Team: e.TeamID})
		if refusal, refused := errors.AsType[policy.Refusal](err); refused {
			tab.Blocks.BlockSet = view.RefusedHome(refusal)
		}
		return b.callSoon(ctx, "views.publish", callTimeout, func(ctx context.Context) error {
			_, err := b.client.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: opened.User, View: tab})
			return err
		})
	})
}

func (b *Bot) statuses(ctx context.Context) ([]pipeline.Status, view.Links, error) {
	statuses, err := b.node.Pipeline().Statuses(ctx)
	if err != nil {
		return nil, nil, err
	}
	var runs []int64
	for _, s := range statuses {
		runs = append(runs, s.Gate.Env.LastRun)
	}
	links, err := b.links(ctx, runs)
	return statuses, links, err
}
