package bot

import (
	"context"
	"fmt"
	"strings"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/storage"
)

// links leads to each run's card or, until that has come, to its merge's.
func (b *Bot) links(ctx context.Context, runs []int64) (view.Links, error) {
	links, err := b.ownLinks(ctx, runs)
	for run, address := range links {
		if address == "" && err == nil {
			links[run], err = b.mergeLink(ctx, run)
		}
	}
	return links, err
}

func (b *Bot) mergeLink(ctx context.Context, run int64) (string, error) {
	merge, err := b.store.MergeOf(ctx, run)
	if err != nil || merge == 0 {
		return "", err
	}
	post, err := b.store.Post(ctx, mergeName(merge))
	return b.address(post), err
}

func (b *Bot) ownLinks(ctx context.Context, runs []int64) (view.Links, error) {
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
	id := "p" + strings.Replace(post.TS, ".", "", 1)
	address := fmt.Sprintf("%s/archives/%s/%s", strings.TrimSuffix(b.workspace.URL, "/"), post.Channel, id)
	if post.Thread != "" {
		address += "?thread_ts=" + post.Thread + "&cid=" + post.Channel
	}
	return address
}
