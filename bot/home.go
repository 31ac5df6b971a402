package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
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

func (b *Bot) links(ctx context.Context, runs []int64) (view.Links, error) {
	links := view.Links{}
	for _, run := range runs {
		post, err := b.store.Post(ctx, cardName(run))
		if err != nil {
			return nil, err
		}
		links[run] = b.address(post)
	}
	return links, nil
}

// address is a message's permalink. Asking Slack for each would cost 500 calls for one Home tab.
func (b *Bot) address(post storage.Post) string {
	if post.TS == "" {
		return ""
	}
	return fmt.Sprintf("%s/archives/%s/p%s", strings.TrimSuffix(b.workspace.URL, "/"), post.Channel, strings.Replace(post.TS, ".", "", 1))
}
